"""Who is calling, and whether they may."""

import asyncio
import base64
import hashlib
import time
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from playhead.loopback import is_loopback
from playhead.server.errors import ForbiddenError, UnauthenticatedError
from playhead.server.settings import Settings
from playhead.session.errors import UsageError
from playhead.store import Store

# Each scope includes those listed for it. Only the server's own token has "admin", which manages tokens.
Right: TypeAlias = Literal["ingest", "read", "write", "admin"]
_INCLUDES = {
    "ingest": ("ingest",),
    "read": ("read",),
    "write": ("ingest", "read", "write"),
    "admin": ("ingest", "read", "write", "admin"),
}
SHORTEST_TOKEN = 16
# An exporter's token is looked up this often at most. Every other request asks the store.
RECHECK_SECONDS = 1


class Caller(NamedTuple):
    name: str
    scope: Right


LOCAL = Caller("local", "admin")


class Access:
    """Tokens are required from when the first one exists until the server stops."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._tokens = store.tokens
        given = {"ingest": settings.ingest_token, "read": settings.read_token, "admin": settings.token}
        secrets = {scope: secret.get_secret_value() for scope, secret in given.items() if secret}
        self._configured = {_digest(secret): Caller(scope, scope) for scope, secret in secrets.items()}  # type: ignore[arg-type]
        self._recent: dict[bytes, tuple[Caller, float]] = {}
        self.required = bool(secrets) or self._tokens.any()
        if len(self._configured) < len(secrets):
            raise UsageError("Two of the server's tokens are the same. Give each scope its own.")
        if not is_loopback(settings.host):
            _check_fit_for_network(settings.host, self.required, list(secrets.values()))

    async def require(self, secret: str | None, needed: Right) -> Caller:
        """Raise UnauthenticatedError or ForbiddenError, unless the secret's owner may do this."""
        caller = await self._identify(secret, may_be_stale=needed == "ingest")
        if needed not in _INCLUDES[caller.scope]:
            wanted = "the server's own PLAYHEAD_TOKEN" if needed == "admin" else f"a token with the {needed} scope"
            raise ForbiddenError(f"This token has the {caller.scope} scope. Use {wanted}.")
        return caller

    async def _identify(self, secret: str | None, may_be_stale: bool) -> Caller:
        # Digests are compared, so the time that a comparison takes says nothing about a token.
        key = _digest(secret if secret and self.required else "")
        if caller := self._configured.get(key):
            return caller
        caller, checked = self._recent.get(key, (None, 0))
        if caller and may_be_stale and time.monotonic() - checked < RECHECK_SECONDS:
            return caller
        self._recent.pop(key, None)
        if not self.required and await asyncio.to_thread(self._tokens.any):
            self.required = True
        if self.required:
            caller = await self._find(secret)
            self._recent[_digest(secret or "")] = (caller, time.monotonic())
            return caller
        self._recent[key] = (LOCAL, time.monotonic())
        return LOCAL

    async def _find(self, secret: str | None) -> Caller:
        if not secret:
            raise UnauthenticatedError(
                "This server needs a token. Send the header `Authorization: Bearer TOKEN`, "
                "or set PLAYHEAD_TOKEN for the playhead command."
            )
        token = await asyncio.to_thread(self._tokens.find, secret) if secret.isascii() else None
        if token is None:
            raise UnauthenticatedError("This token is unknown or revoked. Make one with `playhead tokens create`.")
        return Caller(token.name, token.scope)


def secret_in(headers: Mapping[str, str]) -> str | None:
    """Vendors' SDKs send a token bare, as a Basic password, or in a header of their own."""
    value = next(
        filter(None, map(headers.get, ("authorization", "x-api-key", "api-key", "x-goog-api-key"))), ""
    ).strip()
    scheme, _, credentials = value.partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(credentials).decode().partition(":")[2]
        except ValueError:
            return None
    return credentials.strip() if scheme.lower() == "bearer" else value


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _check_fit_for_network(host: str, has_token: bool, secrets: list[str]) -> None:
    if not has_token:
        raise UsageError(
            f"Other machines can reach {host}, so the server needs a token. "
            "Set PLAYHEAD_TOKEN, or run `playhead tokens create NAME --scope write` on this store."
        )
    if any(len(secret) < SHORTEST_TOKEN for secret in secrets):
        raise UsageError(
            f"Other machines can reach {host}, so a token needs at least {SHORTEST_TOKEN} characters. "
            "Make one with `openssl rand -hex 24`."
        )
