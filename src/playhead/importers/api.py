"""A vendor's read API: waits out rate limits, retries what may pass, and turns the rest into advice."""

import base64
import os
from collections.abc import Mapping
from datetime import datetime

from playhead.importers.row import Row
from playhead.session import jsontext
from playhead.session.errors import PlayheadError, UsageError
from playhead.session.jsontext import Json

TIMEOUT_SECONDS = (15, 180)
# Without Retry-After the waits double up to a minute, which outlasts every vendor's window.
RETRIES = 9


class ApiError(PlayheadError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def setting(*names: str) -> str | None:
    return next((value for name in names if (value := os.environ.get(name, "").strip())), None)


def required_setting(*names: str) -> str:
    value = setting(*names)
    if value is None:
        raise UsageError(f"Set {names[0]} in the environment.")
    return value


def project_of(given: str | None, *names: str) -> str:
    project = given or setting(*names)
    if project is None:
        raise UsageError(f"Name the project with --project, or set {names[0]}.")
    return project


def basic(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(os.fsencode(f'{user}:{password}')).decode()}"


def stamp(moment: datetime | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None


class Api:
    def __init__(self, url: str, headers: Mapping[str, str | None], settings: str) -> None:
        """`settings` names the variables behind the address and the credentials, for error messages."""
        import requests
        from urllib3.util import Retry

        if not all(value.isascii() and value.isprintable() for value in headers.values() if value):
            raise UsageError(f"A credential holds a character that HTTP can't carry. Check {settings}.")
        self._url, self._settings = url.rstrip("/"), settings
        self._session = requests.Session()
        self._session.headers.update({name: value for name, value in headers.items() if value})
        retry = Retry(
            total=RETRIES,
            connect=2,
            read=2,
            other=0,
            status_forcelist=(429, 502, 503, 504),
            allowed_methods=None,  # the POSTs here are queries
            backoff_factor=0.5,
            backoff_max=60,
            raise_on_status=False,
        )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        self.last_headers: Mapping[str, str] = {}

    def get(self, path: str, **query: Json) -> Row:
        """A parameter that is None is left out. An answer that is a list is put under `data`."""
        return self._call("GET", path, params=query)

    def post(self, path: str, **body: Json) -> Row:
        return self._call("POST", path, json={key: value for key, value in body.items() if value is not None})

    def _call(self, method: str, path: str, **content: Json) -> Row:
        try:
            # A redirect would take the key to another host.
            reply = self._session.request(
                method, self._url + path, timeout=TIMEOUT_SECONDS, allow_redirects=False, **content
            )
        except OSError as error:
            raise PlayheadError(f"No answer from {path} ({type(error).__name__}). Check {self._settings}.") from None
        status, self.last_headers = reply.status_code, reply.headers
        if status != 200:
            remedy = "Try again later." if status == 429 or status >= 500 else f"Check {self._settings}."
            detail = "" if status in (401, 403) else f" {reply.text[:300]!r}"
            raise ApiError(f"{path} answered {status}{detail}. {remedy}", status)
        try:
            answer = jsontext.parse(reply.content)
        except ValueError:
            raise ApiError(f"{path} did not answer with JSON. Check {self._settings}.", status) from None
        return Row(answer if isinstance(answer, dict) else {"data": answer})
