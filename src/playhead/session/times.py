"""Times as people type them."""

import re
import time
from datetime import UTC, datetime

from playhead.session.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def parse_time(text: str | None) -> int | None:
    """In nanoseconds. A time with no zone is in UTC, as every time that Playhead prints is."""
    if not text:
        return None
    if age := re.fullmatch(r"(\d{1,6})([smhdw])", text.strip()):
        return max(time.time_ns() - int(age[1]) * _SECONDS[age[2]] * 10**9, 0)
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise UsageError(
            f"{text!r} is not a time. Write 2027-01-31, 2027-01-31T09:00Z, or an age such as 7d."
        ) from None
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 10**6) * 1000
