"""A model behind HTTP, in the protocol of Certifai's prediction services."""

import contextlib
import os
from base64 import b64encode
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np
import pandas as pd
import requests
from numpy.typing import NDArray
from requests.exceptions import ChunkedEncodingError
from requests.utils import get_auth_from_url
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from evenhand.errors import InputError
from evenhand.records import Floats
from evenhand.runtime import watchdog
from evenhand.settings.model_options import HostedOptions, without_secrets

_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_LONGEST_WAIT = 300


class HostedModel:
    """Holds the names of its headers' variables, and never their values."""

    def __init__(self, url: str, options: HostedOptions) -> None:
        self.url, self._options = url, options
        self.address = without_secrets(url)
        self._headers()

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("_session", "_last")
        }

    def infer_metadata(self, rows: pd.DataFrame) -> None:
        """Only an answer shows the classes, and what kind of scores come with them."""
        answer = self._answer(rows, "meeting")
        scores, classes = answer.get("scores"), answer.get("labels")
        if scores is None:
            return
        if not classes and scores.ndim == 2:
            votes = (
                pd.Series(answer.get("predictions", scores.argmax(axis=1)))
                .groupby(scores.argmax(axis=1))
                .agg(lambda values: values.mode().iloc[0])
            )
            classes = votes.tolist() if votes.nunique() == len(votes) == scores.shape[1] else None
        elif not classes and "predictions" in answer:
            means = pd.Series(scores).groupby(answer["predictions"]).mean()
            classes = means.sort_values().index.tolist() if len(means) == 2 else None
        if not classes and (scores.ndim == 2 or answer.get("threshold") is not None):
            numbered = list(range(2 if scores.ndim == 1 else scores.shape[1]))
            classes = numbered if set(answer.get("predictions", ())) <= set(numbered) else None
        if classes and scores.ndim == 1 and "predictions" in answer:
            is_second = answer["predictions"] == classes[-1]
            if scores[~is_second].max(initial=-np.inf) > scores[is_second].min(initial=np.inf):
                raise self._failure(
                    "gives scores that contradict its predictions. A single score must rise with "
                    f"the chance of the second class, '{classes[-1]}'."
                )
        if classes:
            self.classes_ = classes
            if scores.min() >= 0 and scores.max() <= 1:
                self.predict_proba = self._probabilities
            elif scores.ndim == 1:
                self.decision_function = self._margins
        self.is_regressor = not classes and "predictions" not in answer

    def predict(self, rows: pd.DataFrame) -> NDArray[Any]:
        answer = self._answer(rows, "predict")
        if "predictions" in answer or not hasattr(self, "classes_"):
            return np.asarray(answer.get("predictions", answer.get("scores")))
        scores = answer["scores"]
        places = scores.argmax(axis=1) if scores.ndim == 2 else (scores >= _threshold(answer)) * 1
        return np.asarray(np.take(self.classes_, places))

    def _probabilities(self, rows: pd.DataFrame) -> Floats:
        scores = np.asarray(self._answer(rows, "scores")["scores"])
        return scores if scores.ndim == 2 else np.column_stack([1 - scores, scores])

    def _margins(self, rows: pd.DataFrame) -> Floats:
        answer = self._answer(rows, "scores")
        return np.asarray(answer["scores"] - _threshold(answer))

    def _answer(self, rows: pd.DataFrame, use: str) -> dict[str, Any]:
        """One answer serves both classes and scores, but the same question is asked afresh."""
        last = vars(self).pop("_last", None)
        if last is not None and last[0] != use and last[1].equals(rows):
            return dict(last[2])
        cells, size = (
            rows.astype(object).where(rows.notna(), None).to_numpy().tolist(),
            self._options.batch,
        )
        parts = [self._post(cells[start : start + size]) for start in range(0, len(cells), size)]
        answer = {key: value for key, value in parts[0].items() if value is not None}
        for key in answer.keys() & {"predictions", "scores"}:
            answer[key] = np.concatenate(
                [np.array(part[key], dtype=float if key == "scores" else None) for part in parts]
            )
        if "scores" in answer:
            if not np.isfinite(answer["scores"]).all():
                raise self._failure("gave no score for some rows. Every row needs one.")
            answer["scores"] = (
                answer["scores"][:, 0] if answer["scores"].shape[1:] == (1,) else answer["scores"]
            )
        self._last = use, rows, answer
        return answer

    def _post(self, instances: list[list[Any]]) -> dict[str, Any]:
        response = self._reply(instances)
        try:
            payload = dict(response.json()["payload"])
        except (LookupError, TypeError, ValueError):
            payload = {}
        if response.status_code != 200 or payload.get("success") is False:
            raise self._failure(
                f"answered with status {response.status_code}: "
                f"{payload.get('error', response.reason)}"
            )
        lists = [payload[key] for key in ("predictions", "scores") if payload.get(key) is not None]
        if not lists or not all(isinstance(answers, list) for answers in lists):
            raise self._failure(
                "answered with neither a list of 'predictions' nor of 'scores' under 'payload'."
            )
        if wrong := [len(answers) for answers in lists if len(answers) != len(instances)]:
            raise self._failure(
                f"gave {wrong[0]:,} answers for {len(instances):,} rows. Try a smaller 'batch' "
                "under 'hosted'."
            )
        return payload

    def _reply(self, instances: list[list[Any]]) -> requests.Response:
        """The first whole reply that is not worth trying again, or else the last one."""
        retries = self._options.retries
        for attempt in range(retries):
            seconds = min(0.25 * 2**attempt, 10)
            with contextlib.suppress(requests.RequestException):
                response = self._send(instances)
                if response.status_code not in _WORTH_RETRYING:
                    return response
                seconds = max(seconds, self._wait_asked_for(response))
            watchdog.pause(seconds)
        try:
            return self._send(instances)
        except requests.RequestException as error:
            if isinstance(error, ChunkedEncodingError):
                what = "broke off in the middle of its answer"
            elif "timed out" in str(error):
                what = f"gave no answer within {self._options.timeout:g} seconds"
            else:
                what = f"cannot be reached ({type(error).__name__})"
            raise self._failure(
                f"{what}, with {retries} retries. Check the address, and 'timeout' under 'hosted'."
            ) from None

    def _send(self, instances: list[list[Any]]) -> requests.Response:
        # A redirect would carry the headers to another host.
        response = self._session.post(
            self.url,
            json={"payload": {"instances": instances}},
            headers=self._headers(),
            timeout=self._options.timeout,
            allow_redirects=False,
        )
        if response.status_code == 200 and _is_cut_off(response):
            # What requests raises where the reply had said how long it would be.
            raise ChunkedEncodingError
        return response

    def _wait_asked_for(self, response: requests.Response) -> float:
        try:
            seconds = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        except (InvalidHeader, OverflowError, ValueError):
            return 0
        if seconds > _LONGEST_WAIT:
            raise self._failure(
                f"answered with status {response.status_code}, and asks for a wait of over "
                f"{_LONGEST_WAIT} seconds. Run again later, or try a larger 'batch' under 'hosted'."
            )
        return seconds

    @cached_property
    def _session(self) -> requests.Session:
        session = requests.Session()
        # Without an `auth`, requests puts a matching entry of .netrc in place of either of these.
        if "authorization" in map(str.lower, self._options.headers):
            session.auth = lambda request: request
        elif any(login := get_auth_from_url(self.url)):
            session.auth = login
        return session

    def _headers(self) -> dict[str, str]:
        for header, variable in self._options.headers.items():
            if variable not in os.environ:
                # Not the variable's name, in case the secret itself was written there.
                raise InputError(
                    f"hosted > headers > {header}: that environment variable is not set. Give a "
                    "variable's name, not its value."
                )
        return {
            header: os.environ[variable].strip()
            for header, variable in self._options.headers.items()
        }

    def _failure(self, text: str) -> InputError:
        address = urlsplit(self.url)
        login = b64encode(unquote(f"{address.username}:{address.password}").encode()).decode()
        hidden = [
            *(word for value in self._headers().values() for word in value.split()[-1:]),
            address.query,
            *(value for _, value in parse_qsl(address.query)),
            login,
            address.password or "",
        ]
        for secret in (secret for secret in hidden if len(secret) > 3):
            text = text.replace(secret, "(hidden)")
        return InputError(f"The model at {self.address} {text[:400]}")


def _is_cut_off(response: requests.Response) -> bool:
    """Whether the reply is empty, or begins as a JSON object and is not a whole one."""
    try:
        response.json()
    except ValueError:
        return response.content.lstrip()[:1] in (b"", b"{")
    return False


def _threshold(answer: Mapping[str, Any]) -> float:
    return float(answer.get("threshold", 0.5))
