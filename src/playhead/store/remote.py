"""A server's store, with the local one's interface."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, cast
from urllib.parse import urlsplit

import msgspec
import urllib3
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status

from playhead.otlp.requests import JSON, PROTOBUF
from playhead.otlp.signals import Request, signal_of
from playhead.session.errors import NotFoundError, PlayheadError, UsageError
from playhead.store import Store
from playhead.store.calls import IMPORT_PREFIX, Call, calls
from playhead.store.codec import compress, encode
from playhead.store.database import StoreUnavailableError

_TIMEOUT = urllib3.Timeout(connect=10, read=600)
# A 503 means that nothing was done, so any call may be repeated.
_RETRIES = urllib3.Retry(
    connect=2, read=0, other=0, status=8, status_forcelist=[503], allowed_methods=None, raise_on_status=False
)
_ERRORS = {404: NotFoundError, 409: PlayheadError, 503: StoreUnavailableError}


def connect(url: str, token: str | None = None) -> Store:
    """`token` defaults to PLAYHEAD_TOKEN."""
    return cast(Store, RemoteStore(url, token or os.environ.get("PLAYHEAD_TOKEN", "")))


class RemoteStore:
    def __init__(self, url: str, token: str) -> None:
        self.url = self.name = _checked_url(url)
        token = token.strip()
        if not (token.isascii() and token.isprintable()):
            raise UsageError("PLAYHEAD_TOKEN holds characters that no token has. Copy it again.")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._pool = urllib3.PoolManager(maxsize=8, timeout=_TIMEOUT, retries=_RETRIES)

    def __getattr__(self, area: str) -> "_Area":
        if all(area != known for known, _ in calls()):
            raise AttributeError(f"a server does not offer store.{area}")
        return _Area(self, area)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.clear()

    def send(self, request: Request) -> None:
        """Return once the server has stored this OTLP request."""
        with self._post(
            f"{IMPORT_PREFIX}/v1/{signal_of(request).name}", request.SerializeToString(), PROTOBUF
        ) as reply:
            reply.read()

    def call(self, call: Call, *positional: Any, **named: Any) -> Any:
        arguments = dict(zip([each.name for each in call.parameters], positional, strict=False)) | named
        body = encode({name: _encodable(value) for name, value in arguments.items()})
        if call.streams:
            return self._stream(call, body)
        with self._post(call.path, body, JSON) as reply:
            return msgspec.json.decode(reply.read(), type=call.result)

    def _stream(self, call: Call, body: bytes) -> Iterator[Any]:
        decoder = msgspec.json.Decoder(call.result)
        with self._post(call.path, body, JSON) as reply:
            yield from map(decoder.decode, reply)

    @contextmanager
    def _post(self, path: str, body: bytes, content_type: str) -> Iterator[urllib3.BaseHTTPResponse]:
        headers = self._headers | {"Content-Type": content_type, "Content-Encoding": "zstd"}
        try:
            reply = self._pool.request(
                "POST", self.url + path, body=compress(body), headers=headers, preload_content=False, redirect=False
            )
            with reply:
                if reply.status != 200 or reply.headers.get("Content-Type", "").startswith("text/"):
                    raise self._refusal(reply)
                yield reply
        except urllib3.exceptions.HTTPError as error:
            raise self._unreachable(getattr(error, "reason", None) or error) from None
        except msgspec.DecodeError:
            raise PlayheadError(
                f"Can't read the answer of {self.url}. Run one version of Playhead on both sides."
            ) from None

    def _refusal(self, reply: urllib3.BaseHTTPResponse) -> PlayheadError:
        content = reply.read(2**20)
        try:
            is_status = reply.headers.get("Content-Type") == PROTOBUF
            message = Status.FromString(content).message if is_status else msgspec.json.decode(content)["error"]
        except (DecodeError, msgspec.DecodeError, KeyError, TypeError):
            kind = StoreUnavailableError if reply.status >= 500 else UsageError
            return kind(f"{self.url} answered HTTP {reply.status}, not as Playhead does. Give --server its HTTP port.")
        return _ERRORS.get(reply.status, UsageError if reply.status < 500 else PlayheadError)(message)

    def _unreachable(self, cause: object) -> PlayheadError:
        if isinstance(cause, urllib3.exceptions.SSLError):
            return PlayheadError(f"TLS to {self.url} failed: {cause}. For a private authority, set SSL_CERT_FILE.")
        return StoreUnavailableError(
            f"Can't reach the server at {self.url}, or its answer was cut short. "
            "Check that `playhead serve` runs there, and that --server has its scheme and HTTP port."
        )


class _Area:
    def __init__(self, store: RemoteStore, area: str) -> None:
        self._store, self._area = store, area

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if (self._area, method) not in calls():
            raise AttributeError(f"a server does not offer store.{self._area}.{method}")
        return functools.partial(self._store.call, calls()[self._area, method])


def _encodable(value: Any) -> Any:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else value


def _checked_url(url: str) -> str:
    url = url.strip().rstrip("/")
    url = url if "://" in url else f"http://{url}"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc:
            return url
    except ValueError:
        pass
    raise UsageError("--server must be a URL such as http://127.0.0.1:4318. A token goes in PLAYHEAD_TOKEN.")
