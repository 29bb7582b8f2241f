"""An evaluator that is an HTTP service."""

from typing import Annotated

import msgspec
from msgspec import Meta

from playhead.evaluate.builtins import Builtin
from playhead.evaluate.builtins.common import short
from playhead.evaluate.contract import Result, Value
from playhead.evaluate.http import RemoteError, check_variables, post_json
from playhead.session.jsontext import Json, parse
from playhead.session.model import Session


class Remote(Builtin):
    """`${NAME}` in the URL and headers is filled in at each call, so that no secret enters the version."""

    url: Annotated[str, Meta(pattern=r"^(https?://|\$)")]
    headers: dict[str, str] = {}
    parameters: dict[str, Json] = {}
    version: str | int | float | None = None  # stands for the service's code, which Playhead can't see

    def __post_init__(self) -> None:
        check_variables(self.url, *self.headers.values())

    async def __call__(self, session: Session, baseline: Session | None = None, reference: Json = None) -> object:
        request = {
            "input": session.input,
            "output": session.output,
            "session": session,
            "baseline": baseline,
            "reference": reference,
            "parameters": self.parameters,
        }
        body = await post_json(self.url, self.headers, msgspec.json.encode(request))
        try:
            reply = parse(body)
            if isinstance(reply, dict) and "value" not in reply:
                return {name: _result(item) for name, item in reply["results"].items()}
            return _result(reply)
        except (ValueError, KeyError, AttributeError):
            shown = short(body.decode(errors="replace"))
            raise RemoteError(f'the reply {shown} is neither {{"value": ...}} nor {{"results": {{...}}}}') from None


def _result(item: Json) -> Result | Value | None:
    if not isinstance(item, dict):
        value: Value | None = item
        return value
    return msgspec.convert({key: item[key] for key in item if key in Result.__struct_fields__}, Result)
