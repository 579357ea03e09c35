"""The questions that most audits leave alone."""

from evenhand.analyses.stored import SECTIONS
from evenhand.definition import Definition
from pages.work.form.questions import Form, Question
from pages.work.form.reading import TABLE_TYPES
from pages.work.form.search import choose_number

_DEFAULTS = Definition()
TRAIN_WITH_GROUPS = Question(
    "Train with the groups",
    ("alternatives", "train_with_groups"),
    "Lets the search reweight rows by group and penalise the gap, which often narrows it most. No "
    "model reads the groups to decide. Whether training may use them is a legal choice.",
)


def ask_more(form: Form, has_model: bool) -> None:
    form.type_in(Question("Title of the report", ("title",)), _DEFAULTS.title)
    notes = Question("Notes", ("notes",), "Printed in the report under Scope.")
    form.type_in(notes, kind="paragraph")
    _ask_thresholds(form)
    if has_model:
        _ask_folds(form)
        meaning = "Specifications in Silas's JSON. The Rules page can write them."
        form.attach(Question("Rules to prove", ("specs",), meaning), ["json"])
        _ask_what_other_pages_began(form)
    meaning = (
        "Optional. Of the probability of a good outcome, or of the prediction, such as 0.5, 0.8."
    )
    form.type_in(Question("Score bands start at", ("score_bands",), meaning))
    meaning = "A suite in modeltest's YAML. The Policy tests page can write one."
    form.attach(Question("Policy tests", ("suite",), meaning), ["yaml", "yml"])
    meaning = "Only the drift tests of a suite use it."
    form.attach(Question("Training data", ("train_data",), meaning), TABLE_TYPES)
    form.choose_names(Question("Analyses", ("sections",)), SECTIONS, SECTIONS)


def _ask_thresholds(form: Form) -> None:
    costs = _DEFAULTS.costs
    small_n = _DEFAULTS.small_n
    with form.row():
        meaning = "Impact ratios below this are screened. It is a heuristic, not a legal standard."
        form.type_in(Question("Screen", ("screen",), meaning), _DEFAULTS.screen)
        declining = Question("Cost of a wrong decline", ("costs", "false_positive"))
        form.type_in(declining, costs.false_positive)
        approving = Question("Cost of a wrong approval", ("costs", "false_negative"))
        form.type_in(approving, costs.false_negative)
    with form.row():
        form.type_in(Question("Fewest rows in a group", ("small_n", "rows")), small_n.rows)
        per_outcome = Question("Fewest of each true outcome", ("small_n", "per_outcome"))
        form.type_in(per_outcome, small_n.per_outcome)
        form.type_in(Question("Random seed", ("seed",)), _DEFAULTS.seed)


def _ask_folds(form: Form) -> None:
    question = Question(
        "Was the model trained on this data?",
        ("out_of_fold",),
        "A model looks better than it is on its own training rows. With folds, each row is "
        "judged by a copy that was fitted without it.",
    )
    can_refit = form.used.get("label") and not form.used.get("record")
    if not can_refit and not form.given.get("out_of_fold"):
        return
    options = {None: "No: use it as it is"} | {n: f"Yes: refit it in {n} folds" for n in (3, 5, 10)}
    choose_number(form, question, options)
    if not can_refit and form.used["out_of_fold"]:
        problem = "Folds need what really happened, and no check against a record. Choose No."
        form.complain(question, problem)


def _ask_what_other_pages_began(form: Form) -> None:
    """Offer to turn off the analyses that are asked for on their own pages."""
    if others := form.given.get("compare"):
        kept = form.choose_names(Question("Models to compare with", ("compare",)), others)
        for name in kept:
            form.keep("compare_classes", name)
    if (search := form.given.get("alternatives")) is not None:
        question = Question("Search for alternatives", ("searches_alternatives",))
        if form.choose(question, {True: "Yes", False: "No"}):
            form.use(("alternatives",), search)
            form.choose(TRAIN_WITH_GROUPS, {False: "No", True: "Yes"})
