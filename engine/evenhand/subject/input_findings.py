"""Findings about the inputs themselves, which bear on every other result."""

import pandas as pd

from evenhand.data.trials import columns_like_nonsense
from evenhand.models.preflight import unseen_categories
from evenhand.records import Finding
from evenhand.settings.words import words_for
from evenhand.subject.inputs import Inputs, Questioner
from evenhand.subject.subject import Subject
from evenhand.text.safe_text import shortened

SECTION = "inputs"
_USUAL_MARKERS = (-99, -999, -9999, -99999, -999999)


def input_findings(subject: Subject, inputs: Inputs) -> list[Finding]:
    """Cautions that the model may not have been given what it was trained on."""
    categories = inputs.structure.categories
    # The inputs whose categories, if they have any, the model does not list.
    unlisted = [
        name for name in subject.schema.names if name in subject.frame and name not in categories
    ]
    return [
        *_unseen_category_findings(subject, inputs),
        *_none_as_text_findings(subject, unlisted),
        *_unknown_text_findings(subject, unlisted),
        *_missing_marker_findings(subject),
        *_version_findings(inputs),
    ]


def input_cautions(subject: Subject, inputs: Inputs) -> list[str]:
    """The same cautions as sentences, for a command that shows no findings."""
    return [f"{one.headline} {one.detail}" for one in input_findings(subject, inputs)]


def _caution(finding_id: str, headline: str, detail: str) -> Finding:
    return Finding(
        id=finding_id, level="caution", section=SECTION, headline=headline, detail=detail
    )


def _columns(subject: Subject, names: list[str]) -> str:
    return words_for(subject.definition).columns(names, limit=9)


def _unseen_category_findings(subject: Subject, inputs: Inputs) -> list[Finding]:
    unseen = unseen_categories(subject.frame, inputs.structure.categories)
    words = words_for(subject.definition)
    return [
        _caution(
            f"unseen-category/{column}",
            f"The model did not meet some values of {words.column(column)} in training.",
            f"The model accepts {words.values([shortened(str(value)) for value in values], 9)}, "
            "but may treat such a value as no category at all. The next step is to compare the "
            "spellings with the training data.",
        )
        for column, values in unseen.items()
    ]


def _none_as_text_findings(subject: Subject, unlisted: list[str]) -> list[Finding]:
    """A caution on the word `None` in a file, which pandas would have read as missing."""
    if subject.model is None or not subject.definition.data:
        return []
    frame = subject.frame
    texts = [name for name in unlisted if frame[name].dtype.kind == "O"]
    with_none = [name for name in texts if (frame[name] == "None").any()]
    if not with_none:
        return []
    return [
        _caution(
            "none-as-text",
            f"The model was given None in {_columns(subject, with_none)} as a category.",
            "The usual software for training, pandas, reads the word None as a missing value. If "
            "the model was trained that way, these results are wrong: list None among the marks of "
            "a missing value.",
        )
    ]


def _unknown_text_findings(subject: Subject, unlisted: list[str]) -> list[Finding]:
    """A caution on text inputs whose values the model treats as it treats nonsense."""
    if subject.model is None:
        return []
    frame = subject.frame
    texts = [name for name in unlisted if pd.api.types.infer_dtype(frame[name]) == "string"]
    unknown = columns_like_nonsense(Questioner(subject.model, has_metadata=True), frame, texts)
    if not unknown:
        return []
    return [
        _caution(
            "unknown-text",
            f"The model may not know the values of {_columns(subject, unknown)}.",
            "In a trial on a sample, nonsense in their place changed no answer. Either the model "
            "makes no use of them, or it was trained on other spellings and these results are "
            "wrong. The next step is to compare them with the training data.",
        )
    ]


def _missing_marker_findings(subject: Subject) -> list[Finding]:
    """A caution on numbers such as -999, since a saved XGBoost booster forgets its `missing`."""
    model = subject.model
    if model is None or not model.is_bare_xgboost or subject.definition.booster.missing is not None:
        return []
    lowest = subject.frame[list(model.inputs)].select_dtypes("number").min()
    marked = lowest[lowest.isin(_USUAL_MARKERS)]
    if marked.empty:
        return []
    return [
        _caution(
            "missing-marker",
            f"The model was given {marked.iloc[0]:.0f} in {_columns(subject, [marked.index[0]])} "
            "as a number, though it may stand for a missing value.",
            "A saved XGBoost model does not record which number stood for a missing value. If it "
            "was trained with this one, these results are wrong: name it as the booster's missing "
            "value and run the audit again.",
        )
    ]


def _version_findings(inputs: Inputs) -> list[Finding]:
    if inputs.model is None or inputs.model.mismatch is None:
        return []
    mismatch = inputs.model.mismatch
    return [
        _caution(
            "version-mismatch",
            f"The model was saved with another version of {mismatch.library}.",
            f"The model was saved with {mismatch}, so its answers may differ from those in "
            "production. The next step is to run the model in its own Python environment.",
        )
    ]
