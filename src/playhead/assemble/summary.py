"""What lists, filters and search know of a session."""

import re
from collections import Counter
from collections.abc import Iterator

from playhead.session.jsontext import as_text, canonical
from playhead.session.model import Session
from playhead.session.summary import SessionSummary

_PARTICULARS = re.compile(r"[\w.-]*\d[\w.-]*|'[^']*'|\"[^\"]*\"")
_LOOP = 3  # identical calls in one turn
_LONGEST_SEARCHED = 2000  # characters of one value


def summarise(session: Session) -> SessionSummary:
    models, tools = session.model_calls, session.tool_calls
    return SessionSummary(
        id=session.id,
        agent=session.agent,
        agents=sorted({call.agent for call in models if call.agent}),
        conversation_id=session.conversation_id,
        status=session.status,
        replayable=session.replayable,
        problems=[problem.code for problem in session.problems],
        start_ns=session.start_ns,
        end_ns=session.end_ns,
        turns=len(session.turns),
        model_calls=len(models),
        tool_calls=len(tools),
        usage=session.usage,
        cost=session.cost,
        tools=sorted({call.tool for call in tools}),
        models=sorted({name for call in models for name in (call.request.model, call.served_model) if name}),
        tags=session.tags,
        symptoms=sorted(set(_symptoms(session))),
        input=session.input[:200],
        revision=session.revision,
    )


def searchable_text(session: Session) -> str:
    texts = [text for turn in session.turns for text in (turn.input, turn.output, turn.error)]
    texts += [text for call in session.tool_calls for text in (call.tool, as_text(call.arguments), call.error)]
    texts += [call.text or as_text(call.result) for call in session.tool_calls]
    return "\n".join(text[:_LONGEST_SEARCHED] for text in texts if text)


def _symptoms(session: Session) -> Iterator[str]:
    for call in session.tool_calls:
        if call.error:
            yield f"{call.tool} failed: {_generally(call.error)}"
    for turn in session.turns:
        if turn.error:
            yield f"the turn failed: {_generally(turn.error)}"
        if len(calls := turn.tool_calls) >= _LOOP:
            repeats = Counter((call.tool, canonical(call.arguments)) for call in calls)
            yield from (f"{tool} was called in a loop" for (tool, _), times in repeats.items() if times >= _LOOP)


def _generally(error: str) -> str:
    return _PARTICULARS.sub("#", error.strip().partition("\n")[0][:300])[:120]
