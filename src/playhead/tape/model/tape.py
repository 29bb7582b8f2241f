"""The decision for each model request: the recorded reply, a live one, or neither."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from playhead.experiment.file import Experiment
from playhead.session.jsontext import Json
from playhead.session.messages import ModelRequest
from playhead.session.model import ModelCall, Session
from playhead.session.replay import Difference, Miss, Nearest
from playhead.tape.model.findings import Findings, describe
from playhead.tape.model.fingerprints import changed_fields, fingerprint
from playhead.tape.model.history import compare_history
from playhead.tape.model.masks import Masks
from playhead.tape.model.settings import compare_settings

MODEL = "(model)"  # stands for the tool in a model request's miss
_DIFFERENCES = 20

Action: TypeAlias = Literal["serve", "fail", "live", "end", "block"]


class Entry(Struct, eq=False):
    call: ModelCall
    step: int  # counted from 1 over all of the session's steps
    turn: int
    masked: ModelRequest | None = None


class Ruling(Struct):
    """ "fail" replays a recorded failure, and "end" says that the recording ends here."""

    action: Action
    entry: Entry | None = None
    why: str = ""
    miss: Miss | None = None


class ModelTape:
    """Requests match in any order, and each recorded call is used once. Once live, a replay stays live."""

    def __init__(
        self, recording: Session, experiment: Experiment, secrets: Callable[[Json], Json], promoted: Sequence[str] = ()
    ) -> None:
        self.masks = Masks(secrets, experiment.prompt.ignore)
        self.went_live: str | None = None
        self.differences: list[Difference] = []
        self.unchecked: dict[str, None] = {}
        self.fingerprints: list[str] = []
        self._mode = experiment.model
        self._from_step = experiment.live.from_step
        self._promoted = set(promoted)
        steps = ((step, number) for number, turn in enumerate(recording.turns) for step in turn.steps)
        self.unused = [Entry(step, at, turn) for at, (step, turn) in enumerate(steps, 1) if isinstance(step, ModelCall)]
        self._last = self.unused[-1] if self.unused else None
        self._unanswered = bool(self._last) and not recording.turns[-1].output

    def fits(self, request: ModelRequest, *, chained: bool = False) -> bool:
        """Whether some recorded call that is still unused has this history."""
        request = self.masks.request(request)
        return any(not self._history(entry, request, Findings(), chained).different for entry in self.unused)

    def decide(self, request: ModelRequest, *, chained: bool = False, overridden: Collection[str] = ()) -> Ruling:
        """`request` is masked. `overridden` names the fields that the experiment changed in it."""
        self.fingerprints.append(fingerprint(request, self.masks))
        if self.went_live:
            return Ruling("live", why=self.went_live)
        if self._from_step:
            return self._until_step(request, self._from_step, chained)
        if self._mode == "live":
            return self._leave("the experiment says `model: live`")
        misfits: list[tuple[Entry, Findings]] = []
        failed: list[tuple[Entry, Findings]] = []
        for entry in self.unused:
            findings = self._compare(entry, request, chained)
            if findings.different:
                misfits.append((entry, findings))
            elif entry.call.error is None:
                self.unused = [other for other in self.unused if all(other is not retried for retried, _ in failed)]
                return self._vouch(entry, findings, overridden)
            else:  # unless a retry of it follows
                failed.append((entry, findings))
        if failed:
            return self._vouch(*failed[0], overridden)
        if self._unanswered and self._last not in self.unused:
            return Ruling("end")
        if not misfits:
            return self._leave("the recording has no further model call", "exhausted" if self._last else "unrecorded")
        entry, findings = min(misfits, key=lambda misfit: len(misfit[1].different))
        self.differences = findings.different[:_DIFFERENCES]
        return self._leave(f"step {entry.step}: {describe(self.differences[0])}", "different")

    def _vouch(self, entry: Entry, findings: Findings, overridden: Collection[str]) -> Ruling:
        """No known field differs, which leaves those that the spans don't hold."""
        at = f"step {entry.step}"
        if changed := [path for path in findings.unknown if path in overridden]:
            return self._leave(f"{at}: {changed[0]} is overridden", "different")
        if findings.unknown and self._mode == "auto":
            remedy = "`model: recorded` would take it as unchanged"
            return self._leave(f"{at}: the spans don't hold {findings.unknown[0]}, so it may have changed. {remedy}")
        unchecked = findings.unknown + findings.unchecked
        if changed := changed_fields(self.fingerprints[-1], self._promoted, unchecked):
            return self._leave(f"{at}: {changed[0]} differs from the promoted baseline's request", "different")
        self.unchecked |= {path: None for path in unchecked if not self._promoted or path.startswith("/messages")}
        return self._serve(entry)

    def _until_step(self, request: ModelRequest, first_live: int, chained: bool) -> Ruling:
        """Here the user asked for the old replies, whatever the settings are now. The history must still fit."""
        kept = (entry for entry in self.unused if entry.step < first_live and entry.call.error is None)
        fitting = [entry for entry in kept if not self._history(entry, request, Findings(), chained).different]
        if fitting:
            return self._serve(min(fitting, key=lambda entry: len(self._compare(entry, request, chained).different)))
        early = next((entry for entry in self.unused if entry.step < first_live and entry.call.error is None), None)
        if early and (found := self._history(early, request, Findings(), chained).different):
            return self._leave(f"step {early.step}: {describe(found[0])}", "different")
        return self._leave(f"the experiment goes live from step {first_live}", "exhausted")

    def _serve(self, entry: Entry) -> Ruling:
        call = entry.call
        if call.error is None and (call.unservable or call.reply is None):
            return self._leave(f"step {entry.step}: its reply can't be served ({call.unservable or 'not recorded'})")
        self.unused.remove(entry)
        if call.error is None:
            return Ruling("serve", entry)
        return Ruling("end" if entry is self._last and self._unanswered else "fail", entry, call.error)

    def _leave(
        self, why: str, reason: Literal["different", "exhausted", "unrecorded", "unservable"] = "unservable"
    ) -> Ruling:
        if self._mode != "recorded":
            self.went_live = why
            return Ruling("live", why=why)
        near = [Nearest(MODEL, {}, self.differences)] if self.differences else []
        message = f"a model request, since `model: recorded` never goes live: {why}"
        return Ruling(
            "block", why=why, miss=Miss(tool=MODEL, arguments={}, reason=reason, message=message, nearest=near)
        )

    def _compare(self, entry: Entry, request: ModelRequest, chained: bool) -> Findings:
        findings = compare_settings(entry.call, self._masked(entry), request, self.masks)
        return self._history(entry, request, findings, chained)

    def _history(self, entry: Entry, request: ModelRequest, findings: Findings, chained: bool) -> Findings:
        compare_history(self._masked(entry), request, self.masks, findings, chained=chained)
        return findings

    def _masked(self, entry: Entry) -> ModelRequest:
        entry.masked = entry.masked or self.masks.request(entry.call.request)
        return entry.masked
