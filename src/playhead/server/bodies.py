"""Reading an HTTP request's body within the server's limits."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from playhead.otlp.requests import BadRequestError, TooLargeError
from playhead.server.errors import BusyError
from playhead.server.intake import Intake

READ_SECONDS = 60
TOO_SLOW = f"The request took over {READ_SECONDS} seconds to arrive. Try again, with smaller batches."


@asynccontextmanager
async def held_body(request: web.Request, intake: Intake) -> AsyncIterator[bytes]:
    """The body as it was sent. It counts against the server's memory until the block ends."""
    expected = request.content_length or 0
    if expected > intake.limit:
        raise TooLargeError(intake.limit)
    with intake.room(expected) as hold:
        pieces, size = [], 0
        try:
            async with asyncio.timeout(None if request.content.is_eof() else READ_SECONDS):
                while piece := await request.content.readany():
                    if (size := size + len(piece)) > intake.limit:
                        raise TooLargeError(intake.limit)
                    hold(len(piece))
                    pieces.append(piece)
        except TimeoutError:
            raise BusyError(TOO_SLOW) from None
        except (web.RequestPayloadError, ConnectionError):
            raise BadRequestError("The body is cut short.") from None
        body = b"".join(pieces)
        pieces.clear()
        yield body
