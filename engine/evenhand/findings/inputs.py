"""Findings about the inputs themselves, which bear on every other result."""

import sklearn

from evenhand.errors import listing
from evenhand.inputs import Inputs
from evenhand.models.preflight import unseen_categories
from evenhand.result import Finding
from evenhand.subject import Subject

SECTION = "inputs"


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
        for column, values in unseen_categories(subject.frame, inputs.anatomy.categories).items()
    ]
    if inputs.model is not None and inputs.model.saved_with:
        findings.append(
            Finding(
                id="version-mismatch",
                level="caution",
                section=SECTION,
                headline="The model was saved with another version of scikit-learn.",
                detail=f"It was saved with {inputs.model.saved_with} and ran here with "
                f"{sklearn.__version__}, so its answers may differ from those in production.",
            )
        )
    return findings
