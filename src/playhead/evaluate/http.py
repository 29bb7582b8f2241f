"""Posting to a service that the user named. `${NAME}` is filled in at each call, so that no secret is kept."""

import os
from collections.abc import Mapping
from string import Template

from playhead.session.errors import PlayheadError

MOST_REPLY_BYTES = 2**20


class RemoteError(PlayheadError):
    pass


def check_variables(*texts: str) -> None:
    for text in texts:
        if unset := [name for name in Template(text).get_identifiers() if not os.environ.get(name)]:
            raise ValueError(f"set the environment variable {unset[0]}, or write a literal $ as $$")


def fill_variables(text: str) -> str:
    return Template(text).safe_substitute(os.environ)


async def post_json(url: str, headers: Mapping[str, str], request: bytes) -> bytes:
    """The body of a successful reply. The caller sets the time limit."""
    import aiohttp

    filled = {"Content-Type": "application/json"} | {name: fill_variables(text) for name, text in headers.items()}
    body = b""
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as client,
            # A redirect could carry the session to a host that the user never named.
            client.post(fill_variables(url), data=request, headers=filled, allow_redirects=False) as response,
        ):
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MOST_REPLY_BYTES:
                    raise RemoteError(f"the reply is larger than {MOST_REPLY_BYTES >> 20} MB")
    except aiohttp.ClientError as error:  # its message may hold the URL with its secrets filled in
        raise RemoteError(f"no reply from {url} ({type(error).__name__})") from None
    if not 200 <= response.status < 300:
        raise RemoteError(f"{url} answered {response.status}: {body.decode(errors='replace')[:120]!r}")
    return body
