"""The whole set-up form, from a draft and a look at its files."""

from collections.abc import Callable

from evenhand.definition import Definition
from evenhand.storage.yaml_files import problems_in
from evenhand.worker.preview import Preview
from pages.work.answers import keys_from
from pages.work.draft import Draft
from pages.work.form.decision import ask_about_decision
from pages.work.form.like_for_like import ask_like_for_like
from pages.work.form.local_law import ask_about_local_law
from pages.work.form.more import ask_more
from pages.work.form.over_time import ask_about_time
from pages.work.form.people import ask_about_people
from pages.work.form.probable import ask_about_probable_groups
from pages.work.form.questions import Form
from pages.work.form.reading import ask_about_kinds, ask_about_reading
from pages.work.form.rows import ask_about_rows, rows_in_brief
from pages.work.form.search import ask_about_search
from pages.work.form.weights import ask_about_weights
from pages.work.form.wording import ask_about_names, ask_about_use

# The keys whose answers are used only where a question asks for them. Any other key is kept as it
# is, so that an analysis needs no field for its settings.
_ASKED_KEYS = (
    "read",
    "where",
    "id",
    "classes",
    "decision",
    "score",
    "label",
    "order",
    "inputs",
    "out_of_fold",
    "features",
    "counterfactuals",
    "specs",
    "compare",
    "compare_classes",
    "alternatives",
    "local_law_144",
    "controls",
    "within",
    "amounts",
    "earlier_audits",
    "date_column",
    "period",
)
# These say how a model is run, and wait for one.
_MODEL_KEYS = ("model", "python", "hosted", "booster", "categories")


def form_for(draft: Draft, preview: Preview | None, sheets: Callable[[], list[str]]) -> Form:
    """Ask all that can be asked. Without a preview, that is only how to read the data."""
    form = Form(draft.answers)
    waiting = () if draft.file_at("model") else _MODEL_KEYS
    for key in Definition.model_fields.keys() - {*_ASKED_KEYS, *waiting}:
        form.keep(key)
    if data := draft.file_at("data"):
        ask_about_reading(form, data, sheets)
    if preview is None:
        _add_problems(form, {"read": form.used.get("read")})
        return form

    ask_about_kinds(form, preview)
    form.part = "population"
    ask_about_rows(form, preview)
    form.part = "decision"
    ask_about_decision(form, preview)
    ask_about_use(form)
    form.part = "people"
    if brief := rows_in_brief(form):
        form.say(brief)
    ask_about_people(form, preview)
    ask_about_local_law(form)
    form.part = "sample"
    ask_about_probable_groups(form, preview)
    ask_about_weights(form, preview)
    form.part = "like"
    ask_like_for_like(form, preview)
    if preview.model is not None:
        form.part = "search"
        ask_about_search(form, preview, preview.model)
    form.part = "wording"
    ask_about_names(form, preview)
    form.part = "more"
    ask_more(form, has_model=preview.model is not None)
    ask_about_time(form, preview)
    _require_files(form, draft)
    _add_problems(form, keys_from(form.used))
    return form


def _require_files(form: Form, draft: Draft) -> None:
    """Complain of the files that are named but not here, as when work was saved without them."""
    for entry in form.fields:
        if entry.kind == "file" and entry.value:
            names = [entry.value]
        elif entry.question.path in (("compare",), ("earlier_audits",)):
            names = entry.value
        else:
            continue
        for name in names:
            if not draft.has_file(name):
                form.complain(entry.question, f"{name} is not here. Remove it, or upload it again.")


def _add_problems(form: Form, keys: object) -> None:
    for error in problems_in(Definition, keys):
        path = form.path_for(error)
        # One with no field of its own mostly follows from another.
        if path or not form.problems:
            form.problems.setdefault(path, error.in_form)
