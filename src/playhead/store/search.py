"""Text search: every word, the last one as a prefix, ignoring case and punctuation.

Text is cut into words here, so that SQLite's FTS5 and PostgreSQL's GIN give the same answers.
"""

import re
from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, bindparam, column, delete, false, insert, select, table, text

from playhead.store.schema import TEXT_INDEX, sessions

MOST_BYTES = 500_000  # of one session's words; PostgreSQL indexes no more than 1 MB
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_PUNCTUATION = re.compile("[\u0080-\u00bf\u2000-\u206f\u3000-\u303f\ufe0f\uff01-\uff0f\uff1a-\uff1f]")
# Symbols, and scripts written without spaces, are searched character by character.
_STANDS_ALONE = re.compile("[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]|[^\\w\x00-\x7f]")
_LONGEST_WORD = 200

_fts = table(TEXT_INDEX, column("rowid"), column("words"), column(TEXT_INDEX))
_gin = table(TEXT_INDEX, column("number"), column("words"), column("lexemes"))


def words_of(content: str) -> str:
    content = content.casefold()
    if not content.isascii():
        content = _STANDS_ALONE.sub(r" \g<0> ", _PUNCTUATION.sub(" ", content))
    distinct = dict.fromkeys(content.encode(errors="replace").translate(_SEPARATORS).split())
    is_short = max(map(len, distinct), default=0) <= _LONGEST_WORD
    words = distinct if is_short else [word[:_LONGEST_WORD] for word in distinct]
    return b" ".join(words)[:MOST_BYTES].decode(errors="ignore").strip()


def add_words(connection: Connection, by_number: Mapping[int, str]) -> None:
    if _is_sqlite(connection):
        rows = [{"rowid": number, "words": words} for number, words in by_number.items()]
        connection.execute(insert(_fts), rows)
    else:
        rows = [{"number": number, "words": f" {words}"} for number, words in by_number.items()]
        connection.execute(insert(_gin), rows)


def remove_words(connection: Connection, by_number: Mapping[int, str]) -> None:
    if _is_sqlite(connection):
        rows = [{TEXT_INDEX: "delete", "rowid": number, "words": words} for number, words in by_number.items()]
        connection.execute(insert(_fts), rows)
    else:
        connection.execute(delete(_gin).where(_gin.c.number.in_(by_number)))


def forget_removed_words(connection: Connection) -> None:
    """FTS5 only marks a word as removed, until it next merges that part of its index."""
    if _is_sqlite(connection):
        connection.execute(insert(_fts).values({TEXT_INDEX: "optimize"}))


def mentions(connection: Connection, phrase: str) -> ColumnElement[bool]:
    """A condition on `sessions`. The words hold only letters and digits, so neither query language can see syntax."""
    words = words_of(phrase)
    if not words:
        return false()
    if _is_sqlite(connection):
        quoted = " ".join(f'"{word}"' for word in words.split(" ")) + " *"
        return sessions.c.number.in_(select(_fts.c.rowid).where(_fts.c[TEXT_INDEX].op("MATCH")(quoted)))
    every_word = " & ".join(f"'{word}'" for word in words.split(" ")) + ":*"
    query = text("lexemes @@ CAST(:every_word AS tsquery)").bindparams(bindparam("every_word", every_word))
    return sessions.c.number.in_(select(_gin.c.number).where(query))


def _is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"
