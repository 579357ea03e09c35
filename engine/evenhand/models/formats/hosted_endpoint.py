"""Requests to a hosted model: headers, retries, and errors that give away no secret."""

import contextlib
import os
from base64 import b64encode
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import requests
from requests.exceptions import ChunkedEncodingError
from requests.utils import get_auth_from_url
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from evenhand.errors import InputError, refusal_at, with_remedy
from evenhand.runtime import watchdog
from evenhand.settings.model_options import HostedOptions, without_secrets

_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_LONGEST_WAIT = 300


class Endpoint:
    """A model's address. It holds the names of its headers' variables, and never their values."""

    def __init__(self, url: str, options: HostedOptions) -> None:
        self._url = url
        self._options = options
        self.address = without_secrets(url)
        # Refuse a variable that is not set before anything is sent.
        self._headers()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def post(self, instances: list[list[Any]]) -> dict[str, Any]:
        """The payload of the service's answer, which has one entry for each row sent."""
        response = self._reply(instances)
        try:
            payload = dict(response.json()["payload"])
        except (LookupError, TypeError, ValueError):
            payload = {}
        if response.status_code != 200 or payload.get("success") is False:
            raise self.failure(
                f"answered with status {response.status_code}: "
                f"{payload.get('error', response.reason)}"
            )
        lists = [payload[key] for key in ("predictions", "scores") if payload.get(key) is not None]
        if not lists or not all(isinstance(answers, list) for answers in lists):
            raise self.failure(
                "answered with neither a list of 'predictions' nor of 'scores' under 'payload'."
            )
        for answers in lists:
            if len(answers) != len(instances):
                raise self.failure(
                    f"gave {len(answers):,} answers for {len(instances):,} rows.",
                    remedy="Try a smaller 'batch' under 'hosted'.",
                    in_form="Try fewer 'Rows in a request'.",
                    key="batch",
                )
        return payload

    def failure(self, text: str, remedy: str = "", in_form: str = "", key: str = "") -> InputError:
        """An error in which `text` continues "The model at <address>", with secrets hidden.

        `key` is the one under `hosted` that the remedy changes.
        """
        for secret in self._secrets():
            text = text.replace(secret, "(hidden)")
        fact = f"The model at {self.address} {text[:400]}"
        setting = ("hosted", key) if key else ("model",)
        if remedy:
            return with_remedy(fact, remedy, in_form=in_form, setting=setting)
        return InputError(fact, setting=setting)

    def _secrets(self) -> list[str]:
        """The parts of a request that a service might quote in an error, and must not be shown."""
        url = urlsplit(self._url)
        # The last word leaves out a scheme such as `Bearer`.
        tokens = [value.split()[-1] for value in self._headers().values() if value]
        query_values = [value for _, value in parse_qsl(url.query)]
        login = unquote(f"{url.username}:{url.password}")
        encoded_login = b64encode(login.encode()).decode()
        secrets = [*tokens, url.query, *query_values, encoded_login, url.password or ""]
        return [secret for secret in secrets if len(secret) > 3]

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
            raise self.failure(
                f"{what}, with {retries} retries.",
                remedy="Check the address, and 'timeout' under 'hosted'.",
                in_form="Check the address.",
            ) from None

    def _send(self, instances: list[list[Any]]) -> requests.Response:
        # A redirect would carry the headers to another host.
        response = self._session.post(
            self._url,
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
        """The seconds that the reply's Retry-After header asks for, or 0."""
        try:
            seconds = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        except (InvalidHeader, OverflowError, ValueError):
            return 0
        if seconds > _LONGEST_WAIT:
            raise self.failure(
                f"answered with status {response.status_code}, and asks for a wait of over "
                f"{_LONGEST_WAIT} seconds.",
                remedy="Run again later, or try a larger 'batch' under 'hosted'.",
                in_form="Run again later, or try more 'Rows in a request'.",
                key="batch",
            )
        return seconds

    @cached_property
    def _session(self) -> requests.Session:
        session = requests.Session()
        login = get_auth_from_url(self._url)
        # Without an `auth`, requests puts a matching entry of .netrc in place of either of these.
        if "authorization" in map(str.lower, self._options.headers):
            session.auth = lambda request: request
        elif any(login):
            session.auth = login
        return session

    def _headers(self) -> dict[str, str]:
        """The headers to send, with their values read from the environment."""
        for header, variable in self._options.headers.items():
            if variable not in os.environ:
                # Not the variable's name, in case the secret itself was written there.
                raise refusal_at(
                    ("hosted", "headers", header),
                    "that environment variable is not set. Give a variable's name, not its value.",
                )
        return {
            header: os.environ[variable].strip()
            for header, variable in self._options.headers.items()
        }


def _is_cut_off(response: requests.Response) -> bool:
    """Whether the reply is empty, or begins as a JSON object and is not a whole one."""
    try:
        response.json()
    except ValueError:
        return response.content.lstrip()[:1] in (b"", b"{")
    return False
