"""A model behind HTTP, in the protocol of Certifai's prediction services."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.records import Floats
from evenhand.settings.model_options import HostedOptions

# Arrays of `predictions`, `scores` or both, and perhaps `labels` and a `threshold`.
# The scores have a column for each class, or are one number a row.
Answer: TypeAlias = dict[str, Any]


class _Exchange(NamedTuple):
    """Rows that were sent, what for, and the answer to them."""

    purpose: str
    rows: pd.DataFrame
    answer: Answer


class HostedModel:
    """An estimator that asks a service. `infer_metadata` gives it its classes and scores."""

    def __init__(self, url: str, options: HostedOptions) -> None:
        # Imported here, so that no other kind of model waits for requests.
        from evenhand.models.formats.hosted_endpoint import Endpoint

        self._endpoint = Endpoint(url, options)
        self._batch_size = options.batch
        self._last: _Exchange | None = None
        self.address = self._endpoint.address

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_last": None}

    def infer_metadata(self, rows: pd.DataFrame) -> None:
        """Learn from an answer what the classes are, and what kind of scores come with them."""
        answer = self._answer(rows, "metadata")
        if "scores" not in answer:
            return
        classes = answer.get("labels") or _predicted_classes(answer) or _numbered_classes(answer)
        self.is_regressor = not classes and "predictions" not in answer
        if not classes:
            return

        scores = answer["scores"]
        if scores.ndim == 1 and "predictions" in answer:
            self._require_rising_scores(answer, classes[-1])
        self.classes_ = classes
        if scores.min() >= 0 and scores.max() <= 1:
            self.predict_proba = self._probabilities
        elif scores.ndim == 1:
            self.decision_function = self._margins

    def predict(self, rows: pd.DataFrame) -> NDArray[Any]:
        answer = self._answer(rows, "predict")
        if "predictions" in answer:
            return np.asarray(answer["predictions"])
        scores = np.asarray(answer["scores"])
        if not hasattr(self, "classes_"):
            return scores
        if scores.ndim == 2:
            indices = scores.argmax(axis=1)
        else:
            indices = (scores >= _threshold(answer)).astype(int)
        return np.asarray(np.take(self.classes_, indices))

    def _probabilities(self, rows: pd.DataFrame) -> Floats:
        scores = np.asarray(self._answer(rows, "scores")["scores"])
        return scores if scores.ndim == 2 else np.column_stack([1 - scores, scores])

    def _margins(self, rows: pd.DataFrame) -> Floats:
        answer = self._answer(rows, "scores")
        return np.asarray(answer["scores"] - _threshold(answer))

    def _require_rising_scores(self, answer: Answer, second_class: Any) -> None:
        is_second = answer["predictions"] == second_class
        highest_of_first = answer["scores"][~is_second].max(initial=-np.inf)
        lowest_of_second = answer["scores"][is_second].min(initial=np.inf)
        if highest_of_first > lowest_of_second:
            raise self._endpoint.failure(
                "gives scores that contradict its predictions. A single score must rise with "
                f"the chance of the second class, '{second_class}'."
            )

    def _answer(self, rows: pd.DataFrame, purpose: str) -> Answer:
        """The service's answer for the rows.

        The last answer serves once more for another purpose, since it holds both classes and
        scores. The same question is asked afresh, so that an unsteady service shows itself.
        """
        last = self._last
        self._last = None
        if last is not None and last.purpose != purpose and last.rows.equals(rows):
            return dict(last.answer)
        answer = self._ask_in_batches(rows)
        self._last = _Exchange(purpose, rows, answer)
        return answer

    def _ask_in_batches(self, rows: pd.DataFrame) -> Answer:
        instances = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
        payloads = [
            self._endpoint.post(instances[start : start + self._batch_size])
            for start in range(0, len(instances), self._batch_size)
        ]
        answer = {key: value for key, value in payloads[0].items() if value is not None}
        if "predictions" in answer:
            answer["predictions"] = np.concatenate([payload["predictions"] for payload in payloads])
        if "scores" in answer:
            answer["scores"] = self._joined_scores(payloads)
        return answer

    def _joined_scores(self, payloads: list[dict[str, Any]]) -> Floats:
        scores = np.concatenate([np.array(payload["scores"], dtype=float) for payload in payloads])
        if not np.isfinite(scores).all():
            raise self._endpoint.failure("gave no score for some rows. Every row needs one.")
        is_one_column = scores.shape[1:] == (1,)
        return scores[:, 0] if is_one_column else scores


def _predicted_classes(answer: Answer) -> list[Any]:
    """The classes in the scores' order, as the predictions show it. Empty if they do not."""
    scores = answer["scores"]
    if scores.ndim == 2:
        # A column's class is the usual prediction for the rows in which that column is highest.
        highest = scores.argmax(axis=1)
        predictions = pd.Series(answer.get("predictions", highest))
        usual = predictions.groupby(highest).agg(lambda values: values.mode().iloc[0])
        return usual.tolist() if usual.nunique() == len(usual) == scores.shape[1] else []
    if "predictions" not in answer:
        return []
    mean_scores = pd.Series(scores).groupby(answer["predictions"]).mean()
    return mean_scores.sort_values().index.tolist() if len(mean_scores) == 2 else []


def _numbered_classes(answer: Answer) -> list[int]:
    """The classes 0, 1 and so on, if the scores are a classifier's and no prediction differs."""
    scores = answer["scores"]
    if scores.ndim != 2 and "threshold" not in answer:
        return []
    count = 2 if scores.ndim == 1 else scores.shape[1]
    classes = list(range(count))
    return classes if set(answer.get("predictions", ())) <= set(classes) else []


def _threshold(answer: Answer) -> float:
    return float(answer.get("threshold", 0.5))
