"""Pinning a note to a place in a session."""

import msgspec
from msgspec.structs import replace

from playhead.session.differences import at_pointer
from playhead.session.errors import UsageError
from playhead.session.jsontext import as_text
from playhead.session.model import Session
from playhead.session.reviews import Note

_LONGEST_QUOTE = 200


def pinned(note: Note, session: Session) -> Note:
    """With the revision and a quote, so that it still makes sense after a late span has moved the steps."""
    try:
        text = as_text(at_pointer(msgspec.to_builtins(session), note.pointer)) if note.pointer else ""
    except LookupError:
        raise UsageError(f"The session has nothing at {note.pointer}. Reload the page, and choose again.") from None
    return replace(note, revision=session.revision, quote=text[note.start : note.end][:_LONGEST_QUOTE])
