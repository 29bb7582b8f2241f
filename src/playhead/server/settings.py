"""The server's settings. A flag overrides the environment, which overrides the file."""

import os
from pathlib import Path
from typing import Literal, Self, get_origin

from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator

from playhead.experiment.mistakes import explain
from playhead.experiment.section import Section
from playhead.experiment.yaml_file import read_yaml
from playhead.forward.destination import Destination
from playhead.online.rule import Rule
from playhead.otlp.requests import MAX_REQUEST_BYTES
from playhead.session import jsontext
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json

MIB = 2**20
_PATHS = ("tls_cert", "tls_key", "ca", "cert", "key")


class Settings(Section):
    db: str | None = None
    host: str = Field("127.0.0.1", min_length=1)
    http_port: int = Field(4318, ge=0, le=65535)
    grpc_port: int = Field(4317, ge=0, le=65535)

    token: SecretStr | None = None
    ingest_token: SecretStr | None = None
    read_token: SecretStr | None = None
    allowed_hosts: list[str] = []
    tls_cert: Path | None = None
    tls_key: Path | None = None

    mask: list[str] = []
    mask_names: list[str] = []
    retention_days: float | None = Field(None, gt=0, le=36500)
    forward: list[Destination] = []

    online: list[Rule] = []
    max_request_mib: int = Field(MAX_REQUEST_BYTES // MIB, ge=1, le=1024)
    max_pending_mib: int = Field(96, ge=1)
    drain_seconds: float = Field(20, ge=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    folder: Path = Field(default_factory=Path.cwd, exclude=True)  # the file's; its paths are relative to this

    @field_validator("allowed_hosts")
    @classmethod
    def _check_hosts(cls, hosts: list[str]) -> list[str]:
        if any(not host or set(host) & set("/*") or host.count(":") == 1 for host in hosts):
            raise ValueError("give whole host names, with no scheme or port")
        return [host.lower() for host in hosts]

    @field_validator("mask_names")
    @classmethod
    def _check_names(cls, names: list[str]) -> list[str]:
        if not all(name.isascii() and sum(map(str.isalnum, name)) >= 3 for name in names):
            raise ValueError("each name must be ASCII, with at least three letters")
        return names

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("TLS needs both `tls_cert` and `tls_key`")
        if len({destination.label for destination in self.forward}) < len(self.forward):
            raise ValueError("Two entries of `forward` have the same endpoint or name. Give each its own `name`")
        if len({rule.name for rule in self.online}) < len(self.online):
            raise ValueError("Two rules under `online` have the same name. Give each its own")
        return self


def load_settings(file: Path | None = None, **flags: Json) -> Settings:
    given = {name: value for name, value in flags.items() if value not in (None, [])}
    written = (_from_file(file) if file else {}) | _from_environment() | given
    for name, field in Settings.model_fields.items():
        if get_origin(field.annotation) is list and isinstance(written.get(name), str | dict):
            written[name] = [written[name]]
    try:
        return Settings.model_validate(written)
    except ValidationError as error:
        source = f"{file}, the flags or a PLAYHEAD_ variable" if file else "the flags or a PLAYHEAD_ variable"
        raise UsageError(
            "\n  ".join([f"A setting is wrong in {source}:", *explain(error, Settings, written)])
        ) from None


def _from_file(file: Path) -> dict[str, Json]:
    if not file.is_file():
        raise UsageError(f"There is no settings file at {file}. Check --config or PLAYHEAD_CONFIG.")
    content = read_yaml(file) or {}
    if not isinstance(content, dict):
        raise UsageError(f"{file} holds no settings. Write lines such as `http_port: 4318`.")
    folder = file.absolute().parent
    written = {name: value for name, value in content.items() if value is not None}
    forward = written.get("forward")
    for section in [written, *(forward if isinstance(forward, list) else [forward])]:
        for name in _PATHS if isinstance(section, dict) else ():
            if isinstance(section.get(name), str):
                section[name] = folder / os.path.expanduser(section[name])
    if isinstance(db := written.get("db"), str) and "://" not in db:
        written["db"] = str(folder / os.path.expanduser(db))
    return written | {"folder": folder}


def _from_environment() -> dict[str, Json]:
    found: dict[str, Json] = {}
    for name, field in Settings.model_fields.items():
        text = os.environ.get(f"PLAYHEAD_{name.upper()}", "").strip()
        # The masker adds PLAYHEAD_MASK by itself.
        if not text or name in ("mask", "folder"):
            continue
        is_list = get_origin(field.annotation) is list
        if text.startswith(("[", "{")) and field.annotation != SecretStr | None:
            found[name] = jsontext.parse_or_text(text)
        else:
            found[name] = [item.strip() for item in text.split(",") if item.strip()] if is_list else text
    return found
