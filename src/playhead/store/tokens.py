"""Access tokens. Only a hash is kept; a token is long and random, so a fast hash is enough."""

import hashlib
import secrets
import time

from msgspec import Struct
from sqlalchemy import delete, insert, select

from playhead.session.errors import NotFoundError, UsageError
from playhead.store.database import Database
from playhead.store.names import checked_name
from playhead.store.schema import tokens
from playhead.store.scopes import Scope, scope


class Token(Struct, frozen=True):
    name: str
    scope: Scope
    created_ns: int = 0


_TOKENS = select(tokens.c.name, tokens.c.scope, tokens.c.created_ns)


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    @scope("write")
    def create(self, name: str, scope: Scope) -> str:
        """The secret, which can't be had again."""
        secret = f"playhead_{secrets.token_hex(24)}"
        row = {"name": checked_name(name, "token"), "scope": scope, "created_ns": time.time_ns()}
        with self._database.writing() as connection:
            if connection.execute(_TOKENS.where(tokens.c.name == name)).first():
                raise UsageError(f"A token named {name!r} exists. Revoke it first, or choose another name.")
            connection.execute(insert(tokens).values(digest=_digest(secret), **row))
        return secret

    @scope("write")
    def revoke(self, name: str) -> None:
        with self._database.writing() as connection:
            if not connection.execute(delete(tokens).where(tokens.c.name == name)).rowcount:
                raise NotFoundError(f"No token is named {name!r}. `playhead tokens list` shows them.")

    def find(self, secret: str) -> Token | None:
        with self._database.reading() as connection:
            row = connection.execute(_TOKENS.where(tokens.c.digest == _digest(secret))).first()
        return Token(*row) if row else None

    def any(self) -> bool:
        with self._database.reading() as connection:
            return connection.execute(_TOKENS.limit(1)).first() is not None

    @scope("write")
    def list(self) -> list[Token]:
        with self._database.reading() as connection:
            return [Token(*row) for row in connection.execute(_TOKENS.order_by(tokens.c.name))]


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()
