"""The questions about controls, strata and amounts, which are asked only of those who want them."""

from collections.abc import Sequence

from evenhand.analyses.amounts.settings import PREDICTION
from evenhand.worker.factor_guesses import guess_amounts, guess_better, guess_controls, guess_within
from evenhand.worker.preview import Preview
from pages.work.form.questions import Form, Question
from pages.work.frozen import value_at

_WANTED = Question(
    "Also compare people who are otherwise alike, or compare amounts?",
    ("wants_like_for_like",),
    "Shows whether a gap survives legitimate factors, lists files to review, and compares rates, "
    "premiums, limits or pay.",
)
_CONTROLS = Question(
    "Controls",
    ("controls",),
    "Legitimate factors that were known before the decision, such as debt to income. Each gap is "
    "also given adjusted for them, with matched pairs for a file review.",
)
_WITHIN = Question(
    "Compare within each",
    ("within",),
    "A column of products or jobs. Groups are compared within each, and pooled.",
)
_AMOUNTS = Question(
    "Amounts",
    ("amount_columns",),
    "Numbers that people are given, such as an interest rate, a premium or a salary.",
    setting=("amounts",),
)
_DIRECTIONS = {None: "Choose", "lower": "Lower", "higher": "Higher"}


def ask_like_for_like(form: Form, preview: Preview) -> None:
    if not form.choose(_WANTED, {False: "No", True: "Yes"}):
        return
    decisions = {form.used.get(key) for key in ("decision", "score")}
    names = [name for name in preview.names if name not in decisions]
    spoken_for = {form.used.get(key) for key in ("label", "id", "weight")}
    spoken_for |= {*decisions, *form.used.get("protected", ()), *form.used.get("excluded", ())}
    for combination in form.used.get("combinations", {}).values():
        spoken_for.update(combination["columns"])
    free = [column for column in preview.columns if column.name not in spoken_for]

    amounts = guess_amounts(free)
    with form.row():
        controls = guess_controls([column for column in free if column.name not in amounts])
        chosen = form.choose_names(_CONTROLS, names, controls)
        form.choose_name(_WITHIN, names, "Nothing: compare all together", guess_within(free))
    if codes := [name for name in chosen if name in names and _may_be_codes(form, preview, name)]:
        form.remarks[_CONTROLS.path] = (
            f"Read as quantities: {', '.join(codes)}. If one holds codes, make its kind a category "
            "in the table of columns above."
        )
    offered = [name for name in preview.names if name != form.used.get("decision")]
    predicts = form.used.get("score") or (preview.model and preview.model.is_regressor)
    if predicts or PREDICTION in form.given.get("amount_columns", ()):
        offered = list(dict.fromkeys([PREDICTION, *offered]))
    _ask_amounts(form, offered, amounts)


def _may_be_codes(form: Form, preview: Preview, name: str) -> bool:
    column = preview.column(name)
    is_category = value_at(form.used, ("features", name, "kind")) == "category"
    return column.kind == "integer" and bool(column.values) and not is_category


def _ask_amounts(form: Form, names: Sequence[str], guess: Sequence[str]) -> None:
    for name in form.choose_names(_AMOUNTS, names, guess):
        path = ("amount_settings", name)
        better = Question(
            f"Which {name} is better for the person?",
            (*path, "better"),
            setting=("amounts", name, "better"),
        )
        tolerance = Question(
            f"Tolerance for {name}",
            (*path, "tolerance"),
            "The largest gap that is not flagged, in its own units. By default a fifth of its "
            "usual spread.",
            setting=("amounts", name, "tolerance"),
        )
        with form.row():
            if form.choose(better, _DIRECTIONS, guess_better(name)) is None:
                form.complain(better, "Choose lower or higher.")
            form.type_in(tolerance)
