"""One rule at work on one replica. A claim in the store keeps the other replicas off each session."""

import asyncio
import logging
from pathlib import Path

import aiohttp

from playhead.evaluate import load_panel
from playhead.gate.scoring import masked_scores
from playhead.online.rule import Rule
from playhead.secrets import Masker
from playhead.session import jsontext
from playhead.session.errors import NotFoundError
from playhead.session.model import Session
from playhead.store import Store
from playhead.store.online import Claim

_AT_ONCE = 16
_LEASE_NS = 60 * 10**9
_IDLE = 0.5
_MOST_ATTEMPTS = 12  # over about an hour

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, rule: Rule, folder: Path, store: Store, masker: Masker) -> None:
        self._rule = rule
        self._store = store
        self._masker = masker

        self._panel = load_panel(rule.evaluators, folder)
        if rule.review:
            store.reviews.get(rule.review)
        store.online.register(rule.name)

    def close(self) -> None:
        self._panel.close()

    async def step(self) -> float:
        """Return how long to pause before the next."""
        rule, online = self._rule, self._store.online
        more = await asyncio.to_thread(
            online.choose, rule.name, rule.where, int(rule.quiet_seconds * 1e9), rule.samples
        )
        claims = await asyncio.to_thread(online.take, rule.name, _AT_ONCE, _LEASE_NS)
        if not claims:
            return 0 if more else _IDLE
        sessions = await asyncio.to_thread(
            lambda: {s.id: s for s in self._store.sessions.load([c.session_id for c in claims])}
        )
        scoring = asyncio.gather(*(self._score(claim, sessions.get(claim.session_id)) for claim in claims))
        try:
            while (await asyncio.wait([scoring], timeout=_LEASE_NS / 3e9))[1]:
                await asyncio.to_thread(online.postpone, claims, _LEASE_NS)
        finally:
            scoring.cancel()
        claims = scoring.result()
        # The claims keep their scores, so a failure from here on repeats the actions and not the judging.
        await asyncio.to_thread(online.postpone, claims, _LEASE_NS)
        hits = [claim for claim in claims if claim.session_id in sessions and self._is_hit(claim)]
        await asyncio.to_thread(self._file, [claim.session_id for claim in hits])
        called = await asyncio.gather(*(self._call_webhook(claim, sessions[claim.session_id]) for claim in hits))
        retried = [claim for claim, ok in zip(hits, called, strict=True) if not ok and claim.attempts < _MOST_ATTEMPTS]
        for claim in retried:
            await asyncio.to_thread(online.postpone, [claim], 2**claim.attempts * 10**9)
        await asyncio.to_thread(online.finish, [claim for claim in claims if claim not in retried])
        return 0

    async def _score(self, claim: Claim, session: Session | None) -> Claim:
        if claim.scores is not None or session is None:
            return claim
        scores = masked_scores(await self._panel.score(session), self._masker)
        try:
            await asyncio.to_thread(self._store.scores.add, session.id, scores)
        except NotFoundError:  # erased meanwhile
            return claim._replace(scores=[])

        return claim._replace(scores=scores)

    def _is_hit(self, claim: Claim) -> bool:
        always = self._rule.when == "always" or not self._rule.evaluators
        return always or any(score.passed is False for score in claim.scores or ())

    def _file(self, ids: list[str]) -> None:
        rule, store = self._rule, self._store
        if ids and rule.tag:
            store.sessions.tag(ids, [rule.tag])
        if ids and rule.cohort:
            store.cohorts.put(rule.cohort, ids)
        if ids and rule.review:
            store.reviews.enqueue(rule.review, ids)

    async def _call_webhook(self, claim: Claim, session: Session) -> bool:
        if not self._rule.webhook:
            return True
        body = jsontext.dump(
            {"rule": claim.rule, "session": session.id, "agent": session.agent, "scores": claim.scores}
        )
        headers = {"content-type": "application/json", "idempotency-key": f"{claim.rule}:{session.revision}"}
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(15)) as client,
                client.post(self._rule.webhook, data=body, headers=headers, allow_redirects=False) as response,
            ):
                failure = None if response.status < 300 else f"HTTP {response.status}"
        except (aiohttp.ClientError, TimeoutError) as error:
            failure = type(error).__name__
        if failure:
            log.warning("The webhook of the rule %s failed, at attempt %d: %s", claim.rule, claim.attempts, failure)
        return failure is None
