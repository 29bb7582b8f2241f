"""Every table, for both databases. New stores are made from this file; older ones reach it through migrations/."""

from sqlalchemy import (
    DDL,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    event,
)


class Name(TypeDecorator[str]):
    """Text from outside, compared byte by byte. PostgreSQL can't hold NUL, so it is escaped."""

    impl = Text().with_variant(Text(collation="C"), "postgresql")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None or value.isprintable():
            return value
        return value.replace("\x01", "\x01\x02").replace("\x00", "\x01\x01").encode(errors="replace").decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\x01\x01", "\x00").replace("\x01\x02", "\x01")


# SQLite numbers rows by itself only in a column declared INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

# What one request held of one trace, from its acknowledgement until it is merged into a bundle.
fragments = Table(
    "fragments",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("trace_id", LargeBinary, nullable=False),
    Column("received_ns", BigInteger, nullable=False),
    Column("due_ns", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("fragments_by_trace", "trace_id", "due_ns", "size"),
    sqlite_autoincrement=True,
)

# All the traces of one session, or one trace that belongs to none, compressed together.
bundles = Table(
    "bundles",
    metadata,
    Column("number", Serial, primary_key=True, autoincrement=False),  # new whenever the bundle is rewritten
    Column("key", Name, nullable=False, unique=True),
    Column("received_ns", BigInteger, nullable=False, index=True),
    Column("rests_until_ns", BigInteger, nullable=False),  # background assembly leaves it alone until then
    Column("size", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

traces = Table(
    "traces",
    metadata,
    Column("trace_id", LargeBinary, primary_key=True),
    Column("key", Name, index=True),  # NULL once erased, so that a late span can't bring the trace back
    Column("dialects", Integer, index=True),  # the version that last read it
    sqlite_with_rowid=False,
)

# A late span can bring the conversation id, which moves its trace from one session to another.
moves = Table(
    "moves",
    metadata,
    Column("old_id", Name, primary_key=True),
    Column("new_id", Name, primary_key=True, index=True),
)

# So that a run or cohort that was being made meanwhile stores no copy.
erased = Table(
    "erased",
    metadata,
    Column("session_id", Name, primary_key=True),
    Column("erased_ns", BigInteger, nullable=False),
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("number", Serial, primary_key=True, autoincrement=False),  # its bundle's: grows in commit order
    Column("id", Name, nullable=False, unique=True),
    Column("status", Text, nullable=False),
    Column("replayable", Boolean, nullable=False),
    Column("start_ns", BigInteger, nullable=False),
    Column("duration_ns", BigInteger, nullable=False),
    Column("received_ns", BigInteger, nullable=False),
    Column("cost", Double),
    Column("tokens", Double),
    Index("sessions_by_start", "start_ns", "id"),
)

# Apart from `sessions`, whose narrow rows are quick to scan.
summaries = Table(
    "summaries",
    metadata,
    Column("number", Serial, primary_key=True, autoincrement=False),
    Column("summary", LargeBinary, nullable=False),
    Column("words", LargeBinary, nullable=False),  # what the text index was given, which removing it takes
)

# A session's agents, tools, models, tags, symptoms and conversation id.
facts = Table(
    "facts",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("value", Name, primary_key=True),
    Column("number", BigInteger, primary_key=True, index=True),
    sqlite_with_rowid=False,
)

# Tags that a user added or removed, which outlast the session's revisions.
tags = Table(
    "tags",
    metadata,
    Column("session_id", Name, primary_key=True),
    Column("tag", Name, primary_key=True),
    Column("present", Boolean, nullable=False),
)

# Frozen cases, shared by every cohort version that holds the same content.
cases = Table(
    "cases",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

cohorts = Table(
    "cohorts",
    metadata,
    Column("name", Name, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("label", Name),
    Column("size", Integer, nullable=False),
    Column("digest", Text, nullable=False),
    Column("created_ns", BigInteger, nullable=False),
)

# A row spans the versions that hold it unchanged, so that adding one case writes one row.
members = Table(
    "members",
    metadata,
    Column("name", Name, primary_key=True),
    Column("first_version", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("last_version", Integer),  # NULL while the newest version holds it
    Column("case_id", Name, nullable=False),
    Column("session_id", Name, index=True),  # NULL for a dataset's row
    Column("digest", Text, index=True),  # NULL once erased
    sqlite_with_rowid=False,
)

runs = Table(
    "runs",
    metadata,
    Column("id", Name, primary_key=True),
    Column("name", Name, nullable=False),
    Column("cohort", Name, nullable=False),
    Column("created_ns", BigInteger, nullable=False, index=True),
    Column("scratch", Boolean, nullable=False),
    Column("header", LargeBinary, nullable=False),
)

results = Table(
    "results",
    metadata,
    Column("run_id", Name, primary_key=True),
    Column("case_id", Name, primary_key=True),
    Column("session_id", Name, index=True),  # NULL for a dataset's row
    Column("outline", LargeBinary, nullable=False),  # the result without its trials
    Column("data", LargeBinary, nullable=False),
)

scores = Table(
    "scores",
    metadata,
    Column("session_id", Name, primary_key=True),
    Column("name", Name, primary_key=True),
    Column("version", Name, primary_key=True),
    Column("created_ns", BigInteger, nullable=False),
    Column("newest", Boolean, nullable=False),  # of the versions of this check
    Column("forwarded", Boolean, nullable=False, index=True),
    Column("measure", Double),  # a number, or 1 and 0 for pass and fail; NULL for a label or text
    Column("passed", Boolean),
    Column("judged", Boolean, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# OTLP requests that wait to be forwarded.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("queue", Name, nullable=False),
    Column("taken_until_ns", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("outbox_by_queue", "queue", "id"),
    sqlite_autoincrement=True,
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Name, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("scope", Text, nullable=False),
    Column("created_ns", BigInteger, nullable=False),
)

# Review: queues of sessions, what each reviewer did with each, and their notes.
investigations = Table(
    "investigations",
    metadata,
    Column("name", Name, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

review_items = Table(
    "review_items",
    metadata,
    Column("investigation", Name, primary_key=True),
    Column("session_id", Name, primary_key=True, index=True),
    Column("position", BigInteger, nullable=False),
    Index("review_items_in_order", "investigation", "position"),
)

reviews = Table(
    "reviews",
    metadata,
    Column("investigation", Name, primary_key=True),
    Column("session_id", Name, primary_key=True, index=True),
    Column("reviewer", Name, primary_key=True),
    Column("state", Text, nullable=False),  # reserved, skipped, or who gave the label: person or model
    Column("expires_ns", BigInteger),  # of a reservation
    Column("label", LargeBinary),
)

notes = Table(
    "notes",
    metadata,
    Column("id", Name, primary_key=True),
    Column("investigation", Name, nullable=False),
    Column("session_id", Name, nullable=False, index=True),
    Column("data", LargeBinary, nullable=False),
)

# How far each online rule has read through `sessions`, by number.
cursors = Table(
    "cursors",
    metadata,
    Column("rule", Name, primary_key=True),
    Column("since_ns", BigInteger, nullable=False),
    Column("number", BigInteger, nullable=False),
)

# The sessions that each online rule has chosen.
claims = Table(
    "claims",
    metadata,
    Column("session_id", Name, primary_key=True),
    Column("rule", Name, primary_key=True),
    Column("turns", Integer, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_ns", BigInteger),  # when a replica may next take it; NULL once the work is done
    Column("scores", LargeBinary),  # held until the rule's actions are done, so that a retry scores nothing twice
    Index("claims_by_due", "rule", "due_ns"),
)

# The text index is the one part that each database does in its own way: see search.py.
TEXT_INDEX = "session_words"
_TEXT_INDEX_DDL = {
    "sqlite": [
        f"CREATE VIRTUAL TABLE {TEXT_INDEX} USING fts5(words, content='', detail=none, columnsize=0, tokenize='ascii')"
    ],
    "postgresql": [
        f"""CREATE TABLE {TEXT_INDEX} (number bigint PRIMARY KEY, words text COLLATE "C" NOT NULL,
            lexemes tsvector GENERATED ALWAYS AS (array_to_tsvector(string_to_array(trim(words), ' '))) STORED)""",
        f"CREATE INDEX {TEXT_INDEX}_lexemes ON {TEXT_INDEX} USING gin (lexemes)",
    ],
}
for _dialect, _statements in _TEXT_INDEX_DDL.items():
    for _statement in _statements:
        event.listen(metadata, "after_create", DDL(_statement).execute_if(dialect=_dialect))  # type: ignore[no-untyped-call]
