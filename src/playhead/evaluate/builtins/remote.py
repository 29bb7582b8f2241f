"""An evaluator that is an HTTP service."""

import os
from string import Template
from typing import Annotated

import msgspec
from msgspec import Meta

from playhead.evaluate.builtins import Builtin
from playhead.evaluate.builtins.common import short
from playhead.evaluate.contract import Result, Value
from playhead.session.jsontext import Json, parse
from playhead.session.model import Session

MOST_REPLY_BYTES = 2**20


class RemoteError(Exception):
    pass


class Remote(Builtin):
    """`${NAME}` in the URL and headers is filled in at each call, so that no secret enters the version."""

    url: Annotated[str, Meta(pattern=r"^(https?://|\$)")]
    headers: dict[str, str] = {}
    parameters: dict[str, Json] = {}
    version: str | int | float | None = None  # stands for the service's code, which Playhead can't see

    def __post_init__(self) -> None:
        for text in (self.url, *self.headers.values()):
            if unset := [name for name in Template(text).get_identifiers() if not os.environ.get(name)]:
                raise ValueError(f"set the environment variable {unset[0]}, or write a literal $ as $$")

    async def __call__(self, session: Session, baseline: Session | None = None, reference: Json = None) -> object:
        request = {
            "input": session.input,
            "output": session.output,
            "session": session,
            "baseline": baseline,
            "reference": reference,
            "parameters": self.parameters,
        }
        body = await self._post(msgspec.json.encode(request))
        try:
            reply = parse(body)
            if isinstance(reply, dict) and "value" not in reply:
                return {name: _result(item) for name, item in reply["results"].items()}
            return _result(reply)
        except (ValueError, KeyError, AttributeError):
            shown = short(body.decode(errors="replace"))
            raise RemoteError(f'the reply {shown} is neither {{"value": ...}} nor {{"results": {{...}}}}') from None

    async def _post(self, request: bytes) -> bytes:
        import aiohttp

        headers = {"Content-Type": "application/json"} | {name: _fill(text) for name, text in self.headers.items()}
        body = b""
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as client,
                # A redirect could carry the session to a host that the user never named.
                client.post(_fill(self.url), data=request, headers=headers, allow_redirects=False) as response,
            ):
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > MOST_REPLY_BYTES:
                        raise RemoteError(f"the reply is larger than {MOST_REPLY_BYTES >> 20} MB")
        except aiohttp.ClientError as error:  # its message may hold the URL with its secrets filled in
            raise RemoteError(f"no reply from {self.url} ({type(error).__name__})") from None
        if not 200 <= response.status < 300:
            raise RemoteError(f"{self.url} answered {response.status}: {short(body.decode(errors='replace'))}")
        return body


def _fill(text: str) -> str:
    return Template(text).safe_substitute(os.environ)


def _result(item: Json) -> Result | Value | None:
    if not isinstance(item, dict):
        value: Value | None = item
        return value
    return msgspec.convert({key: item[key] for key in item if key in Result.__struct_fields__}, Result)
