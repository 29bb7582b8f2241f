"""Asking the real model, within the spend cap."""

from collections.abc import Awaitable, Callable

from playhead.protocols import Protocol, Reply
from playhead.protocols.content import Body
from playhead.protocols.sse import EventReader
from playhead.session.jsontext import dump
from playhead.session.messages import Usage
from playhead.session.prices import cost_of
from playhead.sidecar.model.endpoints import Endpoint
from playhead.sidecar.stage import Stage
from playhead.upstream.client import read_answer
from playhead.upstream.endpoints import UpstreamError, split_model

Relay = Callable[[Body], Awaitable[None]]


async def ask_live(stage: Stage, endpoint: Endpoint, protocol: Protocol, body: Body, relay: Relay | None) -> Body:
    """The whole response. `relay` is given each event of a stream as it comes."""
    check_spend(stage)
    provider, model = split_model(str(body.get("model")))
    if provider not in (None, endpoint.provider):
        return protocol.write_response(await stage.upstream.complete(protocol.read_request(body)), body)
    sent = dump(protocol.on_the_wire(body | {"model": model})).encode()
    async with stage.upstream.open(
        endpoint.provider, "POST", endpoint.path_for(model), sent, endpoint.headers
    ) as response:
        if response.content_type != "text/event-stream":
            whole: Body | None = read_answer(await response.read())
        else:
            reader, events, ended = EventReader(), [], False
            while not ended:  # some servers never close the stream
                chunk = await response.content.readany()
                ended = not chunk
                for _, data in reader.feed(chunk or b"\n\n"):
                    if data.strip() != "[DONE]":
                        events.append(read_answer(data))
                        if relay:
                            await relay(events[-1])
                    ended = ended or data.strip() == "[DONE]" or protocol.event_kind(events[-1]) == "end"
            whole = protocol.collect(events)
    if whole is None or not protocol.is_response(whole):
        raise UpstreamError(f"{model} stopped before it had answered")
    return whole


def check_spend(stage: Stage) -> None:
    cap, spend = stage.experiment.live.max_spend, stage.upstream.spend
    if cap is not None and spend.unpriced:
        raise UpstreamError(f"`live.max_spend` needs the price of {min(spend.unpriced)}: give it under `live.prices`")
    if cap is not None and spend.dollars >= cap:
        raise UpstreamError(f"live calls have cost ${spend.dollars:.2f}, which reaches `live.max_spend`")


def charge(stage: Stage, model: str, reply: Reply) -> float | None:
    usage: Usage = reply.usage
    if price := stage.experiment.live.prices.get(model):
        cost: float | None = ((usage.input_tokens or 0) * price.input + (usage.output_tokens or 0) * price.output) / 1e6
    else:
        cost = cost_of(reply.model or model, usage)
    stage.upstream.spend.add(model, cost)
    return cost
