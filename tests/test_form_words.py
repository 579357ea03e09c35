"""Errors name the setting at fault, and have words for a form that hold no key, flag or path."""

import pickle
import re

import joblib
import pytest

from evenhand.analyses.policy.suite_files import TYPES
from evenhand.analyses.rules.formulas import MAX_DEGREE, OutcomeRule, PairRule
from evenhand.analyses.rules.rule_files import read_specs, write_specs
from evenhand.analyses.rules.typed import parse_rule
from evenhand.definition import Definition, definition_from
from evenhand.errors import InputError, blaming, refusal_at
from evenhand.models.blackbox import ModelError
from evenhand.runner import audit_in_stages
from evenhand.runtime.execution import Executor
from evenhand.storage.yaml_files import problems_in
from evenhand.subject.inputs import load_inputs
from tests.helpers import applicants, fitted
from tests.policy.running import results

PARAMETERS = {name for kind in TYPES.values() for name in kind.model_fields}
KEYS = {*Definition.model_fields, *PARAMETERS, "bands", "cross", "values", "change", "entering"}
_ANY_KEY = "|".join(KEYS)
# Most keys are plain words too, so they count only in quotes, or at the head of a message.
JARGON = re.compile(
    rf"'({_ANY_KEY})[':]|^({_ANY_KEY})[ :]|[a-z]_[a-z]|--[a-z]| > |[{{}}]|YAML|Input should|, at "
)
USUAL = {"data": "data.csv", "model": "model.joblib", "label": "outcome", "favourable": "good"}
NO_MODEL = {"model": None, "label": None}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    frame = applicants()
    joblib.dump(fitted(frame), folder / "model.joblib")
    frame["granted"] = frame.outcome.map({"good": "yes", "bad": "no"})
    frame.to_csv(folder / "data.csv", index=False)
    frame.drop(columns="debt").to_csv(folder / "narrow.csv", index=False)
    frame.assign(debt="1,200").to_csv(folder / "marks.csv", index=False)
    frame.assign(debt="12%").to_csv(folder / "percent.csv", index=False)
    frame.assign(debt=frame.debt.where(frame.index > 0, "lots")).to_csv(folder / "word.csv")
    frame.assign(debt=frame.debt.where(frame.index > 0)).to_csv(folder / "gap.csv")
    (folder / "damaged.joblib").write_text("no model")
    (folder / "empty.csv").write_text("")
    return folder


def refusal_of(folder, keys):
    """The error from an audit's first stage, which checks the inputs and runs no analysis."""
    definition = definition_from(USUAL | keys)
    with pytest.raises(InputError) as caught:
        next(audit_in_stages(definition, load_inputs(definition, folder), Executor(1)))
    return caught.value


def assert_form_words(error, setting, words):
    assert error.setting == setting
    assert words in error.in_form
    assert not JARGON.search(error.in_form)


def feature(name, **keys):
    return {"features": {name: keys}}


AUDITS = [
    ({"data": "empty.csv"}, "data", "is empty"),
    ({"data": "narrow.csv"}, "data", "lacks columns"),
    ({"data": "gap.csv"}, "data", "missing values"),
    ({"data": "marks.csv"}, "read/decimal", "'Decimal mark'"),
    ({"data": "percent.csv"}, "read/percent", "'12% means'"),
    ({"data": "word.csv"}, "read/missing", "'Further marks of a missing value'"),
    ({"read": {"decimal": ","}}, "read/decimal", "'Decimal mark'"),
    ({"read": {"sheet": "one"}}, "read/sheet", "does not apply"),
    ({"read": {"header": 9999}}, "read/header", "row 9999"),
    ({"read": {"encoding": "utf-32"}}, "read/encoding", "'Encoding'"),
    ({"model": "damaged.joblib"}, "model", "not a saved model"),
    ({"model": "gone.joblib"}, "model", "Upload it again"),
    ({"model": None}, "model", "Add a model"),
    ({"train_data": "empty.csv"}, "train_data", "is empty"),
    ({"counterfactuals": {"explain": "narrow.csv"}}, "counterfactuals/explain", "'debt'"),
    ({"suite": "empty.csv"}, "suite", None),
    ({"specs": "empty.csv"}, "specs", None),
    ({"categories": {"grade": ["a"]}}, "categories", "no column 'grade'"),
    ({"label": "outcom"}, "label", "Did you mean 'outcome'?"),
    ({"label": "debt"}, "label", "one of the model's inputs"),
    ({"label": "sex"}, "label", "the model's classes are"),
    ({"classes": ["one"]}, "classes", "Give one name"),
    ({"inputs": ["debt"]}, "inputs", "knows its own columns"),
    ({"excluded": ["race"]}, "excluded", "no column 'race'"),
    ({"favourable": "fine"}, "favourable", "'fine' is not one of"),
    ({"favourable": ["good", "bad"]}, "favourable", "Every class"),
    ({"favourable": [], "decline_above": 0.3}, "favourable", "A cut-off needs"),
    ({"order": ["good"]}, "order", "worst first"),
    ({"order": ["good", "bad"]}, "favourable", "best classes"),
    ({"decline_above": 30}, "decline_above", "30 is not a probability"),
    ({"score_bands": [5]}, "score_bands", "Score bands cut"),
    ({"out_of_fold": 3, "label": None}, "out_of_fold", "'What really happened'"),
    ({"decision": "granted", "out_of_fold": 3}, "out_of_fold", "Use it as it is"),
    ({"decision": "granted"}, "favourable", "good value of column 'granted'"),
    ({"decision": "granted", "favourable": "yes"}, "favourable_label", "favourable outcome"),
    (
        {"decision": "granted", "favourable": "yes", "favourable_label": ["good", "bad"]},
        "favourable_label",
        "Every class",
    ),
    ({"score": "income", "decline_above": 45}, "decline_above", "'Approve from'"),
    ({"score": "income", "approve_from": 0}, "approve_from", "approves every row"),
    (NO_MODEL | {"score": "income"}, "approve_from", "needs a cut-off"),
    (NO_MODEL | {"decision": "granted", "favourable": ["yes", "no"]}, "favourable", "Every value"),
    (NO_MODEL | {"decision": "debt", "data": "gap.csv"}, "decision", "is empty in 1"),
    (
        {"model": None, "score": "income", "approve_from": 45, "favourable": "fine"},
        "favourable",
        "good value of column 'outcome'",
    ),
    ({"groups": ["race"]}, "groups/race/column", "no column 'race'"),
    ({"groups": [{"name": "years", "column": "age"}]}, "groups/years/bands", "25, 40, 62"),
    ({"groups": [{"column": "sex", "reference": "x"}]}, "groups/sex/reference", "'female'"),
    ({"groups": ["sex", {"cross": ["sex", "age"]}]}, "groups/sex by age/cross", "crosses 'age'"),
    (feature("dept", min=1), "features/dept", "Did you mean 'debt'?"),
    (feature("debt", min=3, max=1), "features/debt/min", "For 'debt', min (3) is above"),
    (feature("debt", min=99), "features/debt/min", "leave no value"),
    (feature("debt", change="never", max=1), "features/debt/change", "'May change'"),
    (feature("debt", values=[99]), "features/debt/values", "'Allowed values'"),
    (feature("debt", kind="date"), "features/debt/kind", "'Dates'"),
    (feature("income", values=[40.5]), "features/income/values", "whole numbers"),
    (feature("housing", max=1), "features/housing/max", "'Allowed values'"),
    (feature("housing", change="up"), "features/housing/order", "'Order, lowest first'"),
    (feature("housing", order=["own"]), "features/housing/order", "each value once"),
    (feature("housing", values=["tent"]), "features/housing/values", "For 'housing', 'tent'"),
    (feature("housing", kind="number"), "features/housing/kind", "does not hold numbers"),
]


@pytest.mark.parametrize(("keys", "setting", "words"), AUDITS)
def test_a_refused_audit_names_its_field(folder, keys, setting, words):
    error = refusal_of(folder, keys)
    if words is None:
        # An uploaded file's mistakes are told in that file's terms.
        assert (error.setting, error.in_form) == ((setting,), str(error))
    else:
        assert_form_words(error, tuple(setting.split("/")), words)


@pytest.mark.parametrize(
    ("shape", "content", "setting", "words"),
    [
        (Definition, {"screen": "high"}, "screen", "'high' is not a number"),
        (Definition, {"screen": "2"}, "screen", "at most 1"),
        (Definition, {"seed": 2**32}, "seed", "below 4294967296"),
        (Definition, {"small_n": {"rows": 0}}, "small_n/rows", "1 or more"),
        (Definition, {"counterfactuals": {"shift": 0}}, "counterfactuals/shift", "above 0"),
        (Definition, {"score_bands": ["0.5", "x"]}, "score_bands", "is not a number"),
        (Definition, {"score_bands": ["inf"]}, "score_bands", "not a finite number"),
        (
            Definition,
            {"groups": ["a", {"column": "b", "bands": [2, 1]}]},
            "groups/b/bands",
            "above",
        ),
        (
            Definition,
            {"groups": {"name": "n", "column": "b", "bands": "x"}},
            "groups/n/bands",
            "'x'",
        ),
        (Definition, {"groups": [{"cross": ["a", "a"]}]}, "groups/a by a/cross", "different"),
        (Definition, {"groups": ["a", "a"]}, "groups", "called 'a'"),
        (Definition, {"decline_above": 1, "approve_from": 1}, "decline_above", "one kind"),
        (Definition, {"categories": {"grade": []}}, "categories/grade", "each level once"),
        (Definition, feature("debt", min="x"), "features/debt/min", "not a number"),
        (TYPES["proxy_auroc"], {}, "max_auroc", "Fill this in"),
        (TYPES["minimum_accuracy"], {"threshold": "0"}, "threshold", "cannot fail"),
        (TYPES["confidence_threshold"], {"threshold": "0"}, "threshold", "cannot fail"),
        (TYPES["confidence_threshold"], {"n_boot": "1.5"}, "n_boot", "whole number"),
        (TYPES["data_drift"], {"n_bins": "5000"}, "n_bins", "1000 or less"),
        (TYPES["robustness"], {"noise_std": "0"}, "noise_std", "cannot fail"),
        (TYPES["data_invariant"], {"max_null_ratio": "1"}, "max_null_ratio", "cannot fail"),
    ],
)
def test_a_refused_value_names_its_field(shape, content, setting, words):
    (error,) = problems_in(shape, content)
    assert_form_words(error, tuple(setting.split("/")), words)


@pytest.mark.parametrize("kind", TYPES.values())
def test_a_type_of_policy_test_is_described_in_plain_words(kind):
    fields = kind.model_fields.values()
    titles = [field.title for field in fields]
    assert len(set(titles)) == len(titles)
    descriptions = [field.description for field in fields if field.description]
    for text in [vars(kind)["title"], kind.__doc__, *titles, *descriptions]:
        assert not JARGON.search(text)


@pytest.mark.parametrize(
    ("kind", "params", "words"),
    [
        ("data_drift", {}, "upload it on Set up"),
        ("specs_proved", {}, "Rules page"),
        ("excluded_no_effect", {}, "Columns: Choose some"),
        ("no_null", {"columns": ["race"]}, "Columns: The data has no column 'race'"),
        ("no_flagged_group", {}, "Groups to compare: Choose a column"),
        ("no_flagged_group", {"protected_col": "age"}, "give it bands"),
        ("equal_opportunity", {"protected_col": "sex", "pos_label": "x"}, "Positive outcome: 'x'"),
    ],
)
def test_a_policy_test_that_cannot_run_says_why_in_form_words(model, frame, kind, params, words):
    (result,) = results(model, frame, (kind, params), label="outcome", favourable="good")
    assert result.status == "error"
    assert words in result.detail_in_form
    assert not JARGON.search(result.detail_in_form)


def about_outcome(text, outcome="good"):
    return OutcomeRule("mine", outcome, parse_rule(text, "mine"))


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (about_outcome("debt < 1 and incme > 2"), "Did you mean 'income'?"),
        (about_outcome("debt < 1 or housing in ('tent')"), "'tent' is not a value"),
        (about_outcome("debt < 1", outcome="fine"), "no outcome 'fine'"),
        (about_outcome("debt < 1e999"), "not a finite number"),
        (about_outcome(" * ".join(["debt"] * (MAX_DEGREE + 1)) + " < 1"), "factors"),
        (PairRule("mine", "housing", "lowers_score", None), "'Order, lowest first'"),
        (PairRule("mine", "debt", "lowers_score", parse_rule("age > 1", "mine")), "only 'debt'"),
    ],
)
def test_a_typed_rule_is_refused_by_its_name(folder, tmp_path, rule, words):
    path = tmp_path / "specs.json"
    path.write_text(write_specs([rule]))
    error = refusal_of(folder, {"specs": path})
    assert error.in_form.startswith("Rule 'mine': ")
    assert_form_words(error, ("specs",), words)


def test_a_mistake_in_what_was_written_keeps_its_place():
    with pytest.raises(InputError) as typed:
        parse_rule("debt <", "mine")
    assert "at character 7" in typed.value.in_form
    with pytest.raises(InputError) as uploaded:
        read_specs(b'{"outcome": "good", "constraint_formula": {}}', "rules.json")
    assert "at constraint_formula" in uploaded.value.in_form


def test_a_name_that_equals_a_key_stays_as_it_is():
    error = refusal_at(("label",), "the data has no column 'label: x'.")
    assert str(error) == "label: the data has no column 'label: x'."
    assert error.in_form == "The data has no column 'label: x'."


def test_blame_leaves_another_setting_alone():
    with pytest.raises(InputError) as caught, blaming("data"):
        raise InputError("Unclear.", setting=("read", "decimal"))
    assert caught.value.setting == ("read", "decimal")


@pytest.mark.parametrize("kind", [InputError, ModelError])
def test_an_error_comes_whole_from_another_process(kind):
    error = pickle.loads(pickle.dumps(kind("For files.", setting=["model"], in_form="For forms.")))
    assert type(error) is kind
    assert (str(error), error.setting, error.in_form) == ("For files.", ("model",), "For forms.")
