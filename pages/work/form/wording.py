"""The questions about the report's words."""

from evenhand.errors import listing
from evenhand.worker.preview import Preview
from pages.work.answers import keys_from
from pages.work.form.questions import Form, Question
from pages.work.population_answers import title_of

_USES = {
    "other": "Something else",
    "lending": "Lending",
    "hiring": "Hiring",
    "insurance": "Insurance",
}
NAMES = Question(
    "Names of columns",
    ("wording",),
    "Double-click to give a column the name that a reviewer knows. Columns with the same reason "
    "count as one reason for a decline.",
    setting=("names",),
)


def ask_about_use(form: Form) -> None:
    meaning = "It chooses the report's words, such as applicants or candidates."
    form.choose(Question("What are the decisions about?", ("use",), meaning), _USES)


def ask_about_names(form: Form, preview: Preview) -> None:
    given = form.given.get("wording", {})
    typed = [name for name, cells in given.items() if any(cells.values())]
    rows = []
    for name in dict.fromkeys([*preview.names, *typed]):
        cells = given.get(name, {})
        rows.append({"name": name, "printed": cells.get("printed"), "reason": cells.get("reason")})
        if name in typed:
            form.use(("wording", name), cells)
    form.show_table(NAMES, rows)
    groupings = [title_of(grouping) for grouping in keys_from(form.used)["groups"]]
    known = {*preview.names, *groupings, *form.used.get("crosses", ())}
    if absent := [name for name in typed if name not in known]:
        form.has_misfits = True
        form.complain(NAMES, f"This data has no {listing(absent)}. Empty those rows.")
