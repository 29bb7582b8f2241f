"""Evaluators that ask a model."""

import asyncio
import re
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from playhead.evaluate.builtins.judging.answers import MOST_CHOICES, UNSURE, Form, on_scale, one_of, yes_or_no
from playhead.evaluate.builtins.judging.asking import Asking
from playhead.evaluate.builtins.judging.inspection import Inspector
from playhead.evaluate.builtins.judging.questions import PREFERENCE, READY
from playhead.evaluate.builtins.judging.transcript import enclosed, entries
from playhead.evaluate.contract import Abstain, Result
from playhead.session.jsontext import Json
from playhead.session.model import Session

_PREFERENCES = Form(
    "Answer A if session_a is better, B if session_b is, or tie if neither is clearly better.",
    {"A": 1.0, "B": -1.0, "tie": 0.0},
)


class Judge(Asking):
    """A yes/no question, unless it has `choices` or a `scale`."""

    question: str
    choices: list[str] | dict[str, str] | None = None
    scale: tuple[Annotated[int, Meta(ge=0)], Annotated[int, Meta(le=10)]] | None = None
    use_reference: bool = False

    def __post_init__(self) -> None:
        if self.question not in READY and re.fullmatch(r"[\w-]*", self.question.strip(), re.ASCII):
            raise ValueError(f"write the question out, or choose a ready one: {', '.join(READY)}")
        if sum((self.question in READY, self.choices is not None, self.scale is not None)) > 1:
            raise ValueError("give one of `choices` and `scale`, and neither with a ready question")
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("write the scale as [lowest, highest]")
        labels = {label.strip().casefold() for label in self.choices or ()} - {"", UNSURE}
        if self.choices is not None and not 2 <= len(labels) == len(self.choices) <= MOST_CHOICES:
            raise ValueError(f"give from 2 to {MOST_CHOICES} different choices; {UNSURE!r} is always allowed")
        super().__post_init__()

    def own_name(self) -> str | None:
        return self.question if self.question in READY else None

    async def __call__(self, session: Session, reference: Json = None) -> Result:
        return await self._judge(enclosed("session", entries(session)), reference)

    async def _judge(self, record: str, reference: Json, inspector: Inspector | None = None, calls: int = 1) -> Result:
        if self.use_reference:
            if reference is None:
                raise Abstain("it needs a reference, and this case has none")
            record += f"\n\nThe reference, which the agent never saw:\n{enclosed('reference', [reference])}"
        result = await self.ask(record, READY.get(self.question, self.question), self._form(), inspector, calls)
        return replace(result, better="higher") if self.scale else result

    def _form(self) -> Form:
        if self.choices:
            return one_of(self.choices if isinstance(self.choices, dict) else dict.fromkeys(self.choices, ""))
        return on_scale(*self.scale) if self.scale else yes_or_no()


class AgentJudge(Judge):
    """It starts from an outline, and reads what it needs."""

    max_calls: Annotated[int, Meta(ge=2, le=200)] = 20

    async def __call__(self, session: Session, reference: Json = None) -> Result:
        inspector = Inspector(entries(session))
        record = (
            f"<session_outline>\n{inspector.outline(1)}\n</session_outline>\n\n"
            f"Read what you need with the tools, in at most {self.max_calls - 1} rounds, before you answer."
        )
        return await self._judge(record, reference, inspector, self.max_calls)


class Pairwise(Asking):
    """From 1, where the session beats the baseline in both orders, to -1. Models favour a position, hence both."""

    question: Annotated[str, Meta(min_length=1)] = PREFERENCE

    async def __call__(self, session: Session, baseline: Session) -> Result:
        ours, theirs = entries(session), entries(baseline)
        if ours == theirs:
            return Result(0.0, explanation="the two sessions are the same", better="higher")
        records = (
            f"{enclosed('session_a', a)}\n\n{enclosed('session_b', b)}" for a, b in ((ours, theirs), (theirs, ours))
        )
        first, second = await asyncio.gather(*(self.ask(record, self.question, _PREFERENCES) for record in records))
        details = {"candidate_first": first.details, "baseline_first": second.details}
        if not (isinstance(first.value, float) and isinstance(second.value, float)):
            return replace(first if first.value is None else second, details=details)
        if first.value == second.value != 0:
            held = f"held: the judge chose whichever session came {'first' if first.value > 0 else 'second'}"
            return Result(None, explanation=held, details=details)
        reason = f"With the candidate as session_a: {first.explanation}" if first.explanation else None
        return Result((first.value - second.value) / 2, explanation=reason, better="higher", details=details)
