"""The questions about Local Law 144, which only an audit of hiring is asked."""

import re
from collections.abc import Sequence

from pages.work.answers import keys_from
from pages.work.form.questions import Form, Question
from pages.work.population_answers import title_of

_KEY = "local_law_144"
_WANTED = Question("Make the tables of New York City's Local Law 144?", ("wants_local_law_144",))


def ask_about_local_law(form: Form) -> None:
    is_set = bool(form.given.get(_KEY))
    if form.used.get("use") != "hiring" and not is_set:
        return
    options = {True: "Yes", False: "No"} if is_set else {False: "No", True: "Yes"}
    if not form.choose(_WANTED, options):
        return
    groupings = [one for one in keys_from(form.used)["groups"] if not one.get("cross")]
    names = [title_of(grouping) for grouping in groupings]
    with form.row():
        _ask_grouping(form, "sex", "Grouping by sex", names, "sex|gender")
        _ask_grouping(form, "race", "Grouping by race or ethnicity", names, "race|ethnic")
    with form.row():
        form.type_in(Question("Auditor", (_KEY, "auditor")))
        form.type_in(Question("In use since, such as 2026-01-15", (_KEY, "in_use_since")))
    small = Question("Categories under 2%", (_KEY, "exclude_small"))
    form.choose(small, {False: "Give them a ratio", True: "Leave them out of the ratios"})


def _ask_grouping(form: Form, key: str, label: str, names: Sequence[str], pattern: str) -> None:
    question = Question(label, (_KEY, key))
    guess = next((name for name in names if re.search(pattern, name, re.IGNORECASE)), None)
    if form.choose_name(question, names, "Choose", guess) is None:
        form.complain(question, "Choose one of the protected columns.")
