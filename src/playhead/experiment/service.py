"""The `agent` section for a running service."""

from typing import Literal

from pydantic import Field

from playhead.experiment.section import Section
from playhead.experiment.tools import Pointer
from playhead.session.jsontext import Json

PROXY_PORT = 4319


class ServiceAgent(Section):
    url: str = Field(pattern=r"^https?://")
    proxy: str = Field(f"http://127.0.0.1:{PROXY_PORT}", pattern=r"^https?://")
    method: Literal["POST", "PUT", "GET"] = "POST"
    headers: dict[str, str] = {}
    body: Json = {"input": "{input}", "conversation_id": "{conversation_id}"}
    answer: Pointer | None = None  # in the JSON reply or in each event; by default the whole text
    events: Literal["join", "last"] = "join"  # how the events of an SSE reply make the answer
    conversation: Pointer | None = None  # where the reply gives a conversation id of the service's own
