"""What every judge shares: its model, and putting a question to it."""

import os
from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import Meta
from msgspec.structs import replace

from playhead.evaluate.builtins import Builtin
from playhead.evaluate.builtins.judging.answers import Form, read_answer
from playhead.evaluate.builtins.judging.inspection import TOOLS, Inspector
from playhead.evaluate.builtins.judging.questions import ROLE, task
from playhead.evaluate.contract import Abstain, Result, Settings
from playhead.evaluate.models import check_endpoint, open_upstream
from playhead.session.jsontext import Json
from playhead.session.messages import Message, ModelRequest, Usage

if TYPE_CHECKING:
    from playhead.protocols import Reply
    from playhead.upstream import Upstream

MODEL_VARIABLE = "PLAYHEAD_JUDGE_MODEL"
_WISHES = {"temperature": 0, "logprobs": True, "top_logprobs": 5}  # reasoning models and some servers refuse them


class Asking(Builtin, kw_only=True):
    settings: ClassVar[Settings] = {"noisy": True, "timeout": 180}

    model: str = ""
    base_url: Annotated[str, Meta(pattern=r"^(https?://|\$)")] | None = None
    api_key_env: str | None = None
    params: dict[str, Json] = {}
    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.7
    max_characters: Annotated[int, Meta(gt=0)] = 200_000

    def __post_init__(self) -> None:
        self.model = self.model or os.environ.get(MODEL_VARIABLE, "")
        if not self.model:
            raise ValueError(f"name the judge's `model`, or set {MODEL_VARIABLE}")
        check_endpoint(self.base_url, self.api_key_env)
        self._refused: set[str] = set()

    async def ask(
        self, record: str, question: str, form: Form, inspector: Inspector | None = None, most_calls: int = 1
    ) -> Result:
        """With an inspector, the model may call its tools before it answers."""
        if len(record) > self.max_characters:
            # A cut record would hide the very tool result that an answer rests on.
            raise Abstain(
                f"the record has {len(record):,} characters, more than {self.max_characters:,}. "
                "Raise `max_characters`, or use `agent_judge`"
            )
        messages = [Message("user", f"{record}\n\n{task(question, form.instruction)}")]
        request = ModelRequest(self.model, ROLE, messages, TOOLS if inspector else None)
        usage, looked_at = Usage(), []
        async with open_upstream(self.model, self.base_url, self.api_key_env) as upstream:
            for _ in range(most_calls):
                reply = await self._complete(upstream, request)
                usage += reply.usage
                if not (inspector and reply.message.calls):
                    result = read_answer(form, reply.message.text, reply.logprobs, self.threshold)
                    break
                looked_at += [{call.tool: call.arguments} for call in reply.message.calls]
                messages += [reply.message, *map(inspector.answer, reply.message.calls)]
            else:
                result = Result(None, explanation=f"held: no answer in {most_calls} model calls. Raise `max_calls`")
        details = {"question": question, "model": reply.model or self.model, "threshold": self.threshold}
        tokens = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        return replace(
            result, details=details | result.details | tokens | ({"looked_at": looked_at} if inspector else {})
        )

    async def _complete(self, upstream: "Upstream", request: ModelRequest) -> "Reply":
        from playhead.upstream import UpstreamError

        refused = set(self._refused)
        while True:
            wishes = {name: value for name, value in _WISHES.items() if name not in refused and name not in self.params}
            params = {name: value for name, value in (wishes | self.params).items() if value is not None}
            if not params.get("logprobs"):
                params.pop("top_logprobs", None)
            try:
                reply = await upstream.complete(replace(request, params=params))
            except UpstreamError as error:
                if error.status not in (400, 403, 422) or not wishes:
                    raise
                refused |= {name for name in wishes if name in str(error)} or wishes.keys()
            else:
                self._refused |= refused  # only now is it known that they were the cause
                return reply
