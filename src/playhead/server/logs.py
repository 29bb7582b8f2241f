"""One JSON object a line. An exception's message may quote a payload, so only its type and frames are logged."""

import logging
import traceback
from datetime import UTC, datetime

import msgspec

from playhead.session.errors import PlayheadError

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}

log = logging.getLogger("playhead.server")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # A library's arguments may hold a request's own bytes.
        message = record.getMessage() if record.name.startswith("playhead") else str(record.msg).partition("\n")[0]
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": message,
        }
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": type(error).__name__, "at": [f"{frame.filename}:{frame.lineno}" for frame in frames]}
        return msgspec.json.encode(line, enc_hook=str).decode()


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("playhead").setLevel(level.upper())


class Outage:
    """Logs when something stops working and when it works again, not each failure between."""

    def __init__(self, task: str) -> None:
        self._task = task
        self._ongoing = False

    def began(self, error: Exception) -> None:
        if not self._ongoing:
            if isinstance(error, PlayheadError):
                log.error("Can't %s.", self._task, extra={"reason": str(error)})
            else:
                log.error("Can't %s.", self._task, exc_info=error)
        self._ongoing = True

    def ended(self) -> None:
        if self._ongoing:
            log.info("Able to %s again.", self._task)
        self._ongoing = False
