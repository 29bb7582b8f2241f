"""Sending a request to a provider, and trying again where that can help."""

import asyncio
import os
import random
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from urllib.parse import quote

import aiohttp

from playhead.protocols import ANTHROPIC, CHAT, GEMINI, Reply
from playhead.protocols.base import Provider, error_in
from playhead.protocols.content import Body, as_object, objects
from playhead.session.jsontext import dump, parse, parse_or_text
from playhead.session.messages import ModelRequest
from playhead.upstream.endpoints import SETTINGS, Endpoints, UpstreamError
from playhead.upstream.spend import current_spend

_ANTHROPIC_VERSION = "2026-10-21"
_RETRIES = 2
_RATE_LIMIT_RETRIES = 8
_LONGEST_WAIT = 120.0
_FIRST_WAIT = 0.25
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=15, sock_read=600)


class Upstream:
    """Every failure is an UpstreamError."""

    def __init__(self, environ: Mapping[str, str] = os.environ) -> None:
        self.endpoints = Endpoints(environ)
        self.spend = current_spend()
        self._client: aiohttp.ClientSession | None = None
        self._paused_until: dict[Provider, float] = {}

    async def complete(self, request: ModelRequest, provider_hint: str | None = None) -> Reply:
        """The model's name chooses the provider, and may start with one: "anthropic:claude-haiku-4-5"."""
        provider, model = self.endpoints.provider_of(request.model or "", provider_hint)
        protocol = ANTHROPIC if provider == "anthropic" else GEMINI if provider == "gemini" else CHAT
        body = protocol.write_request(request) | {"model": model}
        headers = {"anthropic-version": _ANTHROPIC_VERSION} if provider == "anthropic" else {}
        path = {
            "openai": "/chat/completions",
            "azure": "/openai/v1/chat/completions",
            "anthropic": "/v1/messages",
            "gemini": f"/v1beta/models/{quote(model)}:generateContent",
        }[provider]
        async with self.open(provider, "POST", path, dump(protocol.on_the_wire(body)).encode(), headers) as response:
            answer = read_answer(await response.read())
        if not protocol.is_response(answer):
            raise UpstreamError(f"{model} gave no answer: {dump(answer)[:200]}")
        return protocol.read_reply(answer)

    @asynccontextmanager
    async def open(
        self, provider: Provider, method: str, path: str, body: bytes, headers: Mapping[str, str]
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response, with its body still to read."""
        host = self.endpoints.url(provider, path).host_port_subcomponent
        try:
            async with await self._send(provider, method, path, body, headers) as response:
                yield response
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            why = self.endpoints.without_keys(str(error) or type(error).__name__)
            raise UpstreamError(f"no answer from {host} ({why}); check {SETTINGS[provider].addresses[0]}") from None

    async def close(self) -> None:
        if self._client:
            await self._client.close()
            self._client = None

    async def _send(
        self, provider: Provider, method: str, path: str, body: bytes, given: Mapping[str, str]
    ) -> aiohttp.ClientResponse:
        url = self.endpoints.url(provider, path)
        headers = {"content-type": "application/json"} | self.endpoints.headers(provider, given)
        self._client = self._client or aiohttp.ClientSession(
            timeout=_TIMEOUT, cookie_jar=aiohttp.DummyCookieJar(), trust_env=True
        )
        attempt = failures = 0  # a wait for a rate limit is no failure
        while True:
            while (pause := self._paused_until.get(provider, 0) - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            wait = _FIRST_WAIT * 2**attempt * random.uniform(0.75, 1)
            try:
                # A redirect would take the key and the conversation to an address that nobody configured.
                response = await self._client.request(
                    method, url, data=body or None, headers=headers, allow_redirects=False
                )
            except aiohttp.ClientConnectionError:
                if (failures := failures + 1) > _RETRIES:
                    raise
            else:
                if response.status < 300:
                    return response
                complaint = await response.text(errors="replace")
                wait = _asked_wait(response.headers) or wait
                spent = attempt if response.status == 429 else failures
                failures += response.status != 429
                if spent >= _retries(response, complaint) or wait > _LONGEST_WAIT:
                    said = self.endpoints.without_keys(_complaint(complaint))[:500]
                    raise UpstreamError(
                        f"{url.host_port_subcomponent} answered {response.status}: {said}", response.status
                    )
                if response.status == 429:  # the limit is the key's, so every other call waits too
                    self._paused_until[provider] = max(self._paused_until.get(provider, 0), time.monotonic() + wait)
            await asyncio.sleep(wait)
            attempt += 1


def read_answer(text: str | bytes) -> Body:
    """A response's body or one event of a stream. Some providers report an error in either with status 200."""
    body = as_object(parse(text))
    if error := error_in(body):
        raise UpstreamError(f"the provider failed: {error[:500]}")
    return body


def _complaint(text: str) -> str:
    return next(filter(None, map(error_in, objects(parse_or_text(text)))), " ".join(text.split()) or "no reason given")


def _retries(response: aiohttp.ClientResponse, complaint: str) -> int:
    advice = response.headers.get("x-should-retry")
    if advice == "false" or "insufficient_quota" in complaint:
        return 0
    if response.status == 429:
        return _RATE_LIMIT_RETRIES
    return _RETRIES if advice == "true" or response.status in (408, 409) or response.status >= 500 else 0


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
