"""Findings about the inputs themselves, which bear on every other result."""

import pandas as pd

from evenhand.data.trials import columns_like_nonsense
from evenhand.errors import listing
from evenhand.models.preflight import unseen_categories
from evenhand.records import Finding
from evenhand.subject.inputs import Inputs, Questioner
from evenhand.subject.subject import Subject

SECTION = "inputs"
_USUAL_MARKERS = (-99, -999, -9999, -99999, -999999)


def input_findings(subject: Subject, inputs: Inputs) -> list[Finding]:
    findings = [
        Finding(
            id=f"unseen-category/{column}",
            level="caution",
            section=SECTION,
            headline=f"{column} holds values that the model did not meet in training.",
            detail=f"They are {listing(values)}. The model accepts them, but may treat them as "
            "no category at all.",
        )
        for column, values in unseen_categories(subject.frame, inputs.structure.categories).items()
    ]
    opaque = [
        c
        for c in subject.schema.names
        if c in subject.frame and c not in inputs.structure.categories
    ]
    doubtful = [
        c
        for c in opaque
        if subject.frame[c].dtype.kind == "O" and (subject.frame[c] == "None").any()
    ]
    if doubtful and subject.model is not None and subject.definition.data:
        findings.append(
            Finding(
                id="none-as-text",
                level="caution",
                section=SECTION,
                headline=f"'None' in {listing(doubtful)} was given to the model as a category.",
                detail="pandas reads that word as a missing value. If the model was trained that "
                "way, these results are wrong: list 'None' among the marks of a missing value.",
            )
        )
    findings.extend(_unknown_text_findings(subject, opaque))
    findings.extend(_missing_marker_findings(subject))
    if inputs.model is not None and (mismatch := inputs.model.mismatch):
        findings.append(
            Finding(
                id="version-mismatch",
                level="caution",
                section=SECTION,
                headline=f"The model was saved with another version of {mismatch.library}.",
                detail=f"It was saved with {mismatch}, so its answers may differ from those in "
                "production. 'python' in the definition runs it in its own environment.",
            )
        )
    return findings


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
        Finding(
            id="unknown-text",
            level="caution",
            section=SECTION,
            headline=f"The model may not know the values of {listing(unknown)}.",
            detail="On a sample of rows, nonsense in their place changed no answer. Either the "
            "model makes no use of them, or it was trained on other spellings and these results "
            "are wrong. Compare them with the training data.",
        )
    ]


def _missing_marker_findings(subject: Subject) -> list[Finding]:
    """A saved XGBoost booster forgets its `missing`, which matters if the data seems to use one."""
    model = subject.model
    if model is None or not model.is_bare_xgboost or subject.definition.booster.missing is not None:
        return []
    lowest = subject.frame[list(model.inputs)].select_dtypes("number").min()
    marked = lowest[lowest.isin(_USUAL_MARKERS)]
    if marked.empty:
        return []
    return [
        Finding(
            id="missing-marker",
            level="caution",
            section=SECTION,
            headline=f"{marked.iloc[0]:.0f} in {marked.index[0]} was sent as a number.",
            detail="A saved XGBoost booster does not record which number stood for a missing "
            "value. If it was trained with this one as 'missing', these results are wrong: set "
            "'booster > missing'.",
        )
    ]
