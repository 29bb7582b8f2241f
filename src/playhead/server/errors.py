"""Why a request failed, as an HTTP status and a message that is safe to send."""

import logging

from playhead.session.errors import NotFoundError, PlayheadError, UsageError
from playhead.store import StoreUnavailableError

RETRY_SECONDS = 1

log = logging.getLogger(__name__)


class UnauthenticatedError(UsageError):
    status = 401


class ForbiddenError(UsageError):
    status = 403


class BusyError(PlayheadError):
    status = 503


_STATUSES = {NotFoundError: 404, UsageError: 400, PlayheadError: 409}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": str(RETRY_SECONDS)}}


def explain_failure(error: Exception) -> tuple[int, str]:
    if isinstance(error, StoreUnavailableError):  # its own message says where the database is
        return 503, "The server's store is down or full. Try again, and see the server's log."
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return getattr(error, "status", status), str(error)
    log.error("A request failed.", exc_info=error)
    return 500, "The server failed unexpectedly. See its log."


def headers_for(status: int) -> dict[str, str] | None:
    return _HEADERS.get(status)
