"""Groups, outcomes and models, as a sentence names them."""

import pytest

from evenhand.definition import definition_from
from evenhand.settings.words import words_for
from evenhand.text.model_kinds import kind_in_words
from evenhand.text.vocabulary import sentence

KEYS = {
    "use": "lending",
    "label": "loan_status",
    "names": {"derived_race": "race"},
    "groups": [
        {"column": "sex"},
        {"column": "derived_race"},
        {"column": "age", "bands": [25, 40]},
        {"column": "years_at_bank", "bands": [5]},
        {"cross": ["sex", "derived_race"]},
        {"cross": ["sex", "age"]},
    ],
}


def words(*favourable, **keys):
    return words_for(definition_from(KEYS | keys, "The test"), favourable)


@pytest.mark.parametrize(
    ("grouping", "label", "phrase"),
    [
        ("sex", "Female", "women"),
        ("sex", "M", "men"),
        ("sex", "Joint", "applicants whose sex is Joint"),
        ("size", "M", "applicants whose size is M"),
        ("derived_race", "Black or African American", "Black or African American applicants"),
        ("derived_race", "Other", "applicants whose race is Other"),
        ("ethnicity", "Not Hispanic or Latino", "applicants who are not Hispanic or Latino"),
        ("age", "under 25", "applicants aged under 25"),
        ("age", "25-39", "applicants aged 25 to 39"),
        ("age", "40+", "applicants aged 40 or over"),
        ("applicant_age", ">74", "applicants aged over 74"),
        ("years_at_bank", "5+", "applicants whose years at bank is 5 or over"),
        ("sex by derived_race", "Female, Black", "Black women"),
        ("sex by age", "Male, under 25", "men aged under 25"),
        ("sex by age", "Male, (missing)", "men whose age is not known"),
        ("foreign_worker", "yes", "applicants recorded as foreign worker"),
        ("foreign_worker", "False", "applicants not recorded as foreign worker"),
        ("foreign_worker", "not foreign", "applicants not recorded as foreign worker"),
        ("applicant_age", "8888", "applicants whose age is not known (8888)"),
        ("is_veteran", "1", "applicants recorded as veteran"),
        ("female", "0", "applicants not recorded as female"),
        ("sex", "1", "applicants whose sex is 1"),
        ("sex", "2", "applicants whose sex is 2"),
        ("sex", "(missing)", "applicants whose sex is not known"),
        ("derived_race", "Race Not Available", "applicants whose race is not known"),
        ("age", "8888", "applicants whose age is not known (8888)"),
        ("sex", "prefer_not_to_say", "applicants whose sex is not known (prefer not to say)"),
        ("home_area", "inner_city", "applicants whose home area is inner city"),
        ("home_area", "a, b", "applicants whose home area is a, b"),
        ("home_area", " ", "applicants whose home area is blank"),
        ("home_area", "{people}", "applicants whose home area is {people}"),
        ("sex by derived_race", "Male, a_b, c", "applicants in the group Male, a b, c"),
    ],
)
def test_a_group_is_named_by_its_people(grouping, label, phrase):
    assert words().group(grouping, label) == phrase


@pytest.mark.parametrize(
    ("grouping", "labels", "phrase"),
    [
        ("sex", ["F", "M"], "women and men"),
        ("area", ["city", "town"], "applicants whose area is city or town"),
        ("age", ["under 25", "40+"], "applicants aged under 25 and applicants aged 40 or over"),
        ("area", list("abcde"), "applicants whose area is a, b or c, and 2 other groups"),
    ],
)
def test_several_groups_are_named_together(grouping, labels, phrase):
    assert words().groups(grouping, labels) == phrase


def test_the_people_follow_the_use():
    assert words(use="hiring").group("age", "40+") == "candidates aged 40 or over"
    assert words(use="other").people(1) == "1 person"
    assert words(use="insurance").people(1200) == "1,200 applicants"


def test_an_outcome_is_named_unless_it_is_a_code():
    assert words("paid_back").favourable == "whose loan status was paid back"
    assert words("paid_back").unfavourable == "whose loan status was not paid back"
    assert words(">50K", label="income").unfavourable == "whose income was not over 50K"
    assert words("0").favourable == "with a favourable outcome"


def test_a_sentence_keeps_the_case_of_its_names():
    assert sentence("women in NSW") == "Women in NSW."


@pytest.mark.parametrize(
    ("saved", "kind"),
    [
        ("LogisticRegression in a pipeline", "a logistic regression"),
        ("HistGradientBoostingRegressor", "a set of boosted trees"),
        ("BaggingClassifier around DecisionTreeClassifier", "a combination of models"),
        (
            "CalibratedClassifierCV around FrozenEstimator around XGBClassifier",
            "a set of boosted trees (calibrated)",
        ),
        ("RidgeCV, run by Python 3.9", "a linear model, run by Python 3.9"),
        ("Scorecard", "a scorecard"),
        ("ExplainableBoostingRegressor", "an explainable boosting machine"),
        ("CatBoostClassifier", "a set of boosted trees"),
        ("OnnxModel", "a model in the ONNX format"),
        ("RUSBoostClassifier in a pipeline", "a boosted combination of models"),
        ("EasyEnsembleClassifier", "a combination of models"),
        ("statsmodels MNLogit", "a logistic regression"),
        ("statsmodels OrderedModel", "an ordinal regression"),
        ("statsmodels QuantReg", "a quantile regression"),
        ("statsmodels RLM", "a robust linear model"),
        ("statsmodels ZeroInflatedPoisson", "a regression for counts"),
        ("statsmodels GEE", "a regression model"),
        ("KernelRidge", "a model of unrecognised kind"),
    ],
)
def test_a_model_is_named_by_its_kind(saved, kind):
    assert kind_in_words(saved) == kind
