"""A backend, as the server's settings describe it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from playhead.experiment.section import Section

_HEADER_NAME = re.compile(r"[a-z0-9_.-]+")


class Destination(Section):
    endpoint: str
    name: str | None = None  # its backlog is kept under this name, so the endpoint can change
    protocol: Literal["http", "grpc"] | None = None
    headers: dict[str, str] = {}
    signals: list[Literal["traces", "logs", "metrics"]] = ["traces", "logs", "metrics"]
    compression: Literal["gzip", "none"] = "gzip"
    timeout: float = 10
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_url(cls, written: object) -> object:
        return {"endpoint": written} if isinstance(written, str) else written

    @field_validator("endpoint")
    @classmethod
    def _check_endpoint(cls, endpoint: str) -> str:
        endpoint = _expand(endpoint)
        url = urlsplit(endpoint)
        if url.scheme not in ("http", "https", "grpc", "grpcs") or not url.hostname or url.port == 0:
            raise ValueError("it must be a URL that starts with http://, https://, grpc:// or grpcs://")
        if url.username or url.query:
            raise ValueError("it can't hold a user or a query. Put credentials in `headers`")
        return re.sub(r"(/v1/(traces|logs|metrics))?/*$", "", endpoint, count=1)

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        headers = {name.lower(): _expand(value).strip() for name, value in headers.items()}
        for name, value in headers.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise ValueError(f"{name!r} must have a plain name and one line of ASCII as its value")
        return headers

    @model_validator(mode="after")
    def _check_transport(self) -> Self:
        if (self.ca or self.cert) and not self.is_secure:
            raise ValueError("`ca` and `cert` need an https:// or grpcs:// endpoint")
        if bool(self.cert) != bool(self.key):
            raise ValueError("give both `cert` and `key`")
        if not 0 < self.timeout <= 120:
            raise ValueError("`timeout` must be from 0 to 120 seconds")
        return self

    @property
    def label(self) -> str:
        return self.name or self.endpoint.partition("://")[2]

    @property
    def is_secure(self) -> bool:
        return self.endpoint.lower().startswith(("https:", "grpcs:"))

    @property
    def is_grpc(self) -> bool:
        url = urlsplit(self.endpoint)
        return url.scheme.startswith("grpc") or (self.protocol == "grpc" if self.protocol else url.port == 4317)

    def queue(self, signal: str) -> str:
        """One for each signal, so that a backend which takes no logs still gets its traces."""
        return f"{self.label}/{signal}"


def queues_by_signal(destinations: Iterable[Destination]) -> dict[str, list[str]]:
    queues: dict[str, list[str]] = {}
    for destination in destinations:
        for signal in dict.fromkeys(destination.signals):
            queues.setdefault(signal, []).append(destination.queue(signal))
    return queues


def _expand(text: str) -> str:
    try:
        return re.sub(r"\$\{(?:env:)?(\w+)\}", lambda match: os.environ[match[1]], text)
    except KeyError as error:
        raise ValueError(f"it names the variable {error.args[0]}, which is not set") from None
