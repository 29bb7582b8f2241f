"""One conversation with a service, turn by turn."""

import secrets
import uuid
from contextlib import suppress

import aiohttp
from yarl import URL

from playhead.experiment.service import ServiceAgent
from playhead.protocols.sse import EventReader
from playhead.runner.service.template import Template
from playhead.session import jsontext
from playhead.session.differences import at_pointer
from playhead.session.jsontext import Json
from playhead.sidecar.proxy.switchboard import BAGGAGE_KEY


class NoAnswerError(Exception):
    """The service's own failure."""


class Conversation:
    def __init__(self, agent: ServiceAgent, client: aiohttp.ClientSession, take: str, attributes: Json) -> None:
        self._agent = agent
        self._client = client
        self._take = take
        self._attributes = attributes
        self._id: Json = str(uuid.uuid4())  # never the recorded one, for which the service may hold a history
        self._history: list[dict[str, str]] = []

    async def ask(self, text: str) -> str:
        agent, messages = self._agent, [*self._history, {"role": "user", "content": text}]
        values = {"input": text, "conversation_id": self._id, "history": self._history, "messages": messages}
        template = Template(values, self._attributes)
        async with self._client.request(
            agent.method,
            URL(template.url(agent.url)),
            headers=self._headers(template),
            json=None if agent.method == "GET" else template.body(agent.body),
            allow_redirects=False,
        ) as response:
            body = await response.read()
        content = body.decode(errors="replace")
        if response.status >= 300:
            raise NoAnswerError(f"the service answered {response.status}: {content[:500]}")
        streamed = response.content_type == "text/event-stream"
        answer = self._read(_data_of_events(body) if streamed else [content], streamed)
        self._history = [*messages, {"role": "assistant", "content": answer}]
        return answer

    def _headers(self, template: Template) -> dict[str, str]:
        headers = {name.lower(): template.header(value) for name, value in self._agent.headers.items()}
        baggage = ",".join(filter(None, [headers.get("baggage"), f"{BAGGAGE_KEY}={self._take}"]))
        # Not sampled, so that a service that still exports to production sends nothing of the replay there.
        return {"traceparent": f"00-{self._take}-{secrets.token_hex(8)}-00"} | headers | {"baggage": baggage}

    def _read(self, texts: list[str], streamed: bool) -> str:
        agent, pieces = self._agent, []
        for text in texts:
            value = jsontext.parse_or_text(text)
            with suppress(LookupError):
                self._id = (agent.conversation and at_pointer(value, agent.conversation)) or self._id
            with suppress(LookupError):
                piece = at_pointer(value, agent.answer) if agent.answer else value if isinstance(value, str) else text
                pieces += [] if piece is None else [jsontext.as_text(piece)]
        if not pieces:
            where = "any event" if streamed else f"the reply, {texts[0][:200]}"
            raise NoAnswerError(f"no answer is at {agent.answer or '/'} in {where}; check `agent.answer`")
        return "".join(pieces) if agent.events == "join" else pieces[-1]


def _data_of_events(body: bytes) -> list[str]:
    events = EventReader().feed(body + b"\n\n")
    if errors := [data for name, data in events if name == "error"]:
        raise NoAnswerError(f"the service sent an error event: {errors[0][:500]}")
    return [data for _, data in events if data != "[DONE]"]
