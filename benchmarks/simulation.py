"""The gate's false alarms, power and cost, from seeded draws fed to the code that decides real runs.

python -m benchmarks.simulation [--runs 1000] [--seed 0] [SCENARIO...]
"""

import argparse
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean

from playhead.compare.verdict import judge, next_trials
from playhead.gate.baseline_file import PROMOTED_TRIALS
from playhead.session.runs import BaselineKind, CaseResult, CohortRef, Rules, Run, RunHeader, Trial
from playhead.session.scores import Score

CASES = 50
DEAD = 7

Agent = Callable[[random.Random, int], Trial]


def passing(rate: float, dead: bool = False, checks: int = 1) -> Agent:
    def draw(chance: random.Random, case: int) -> Trial:
        passes = [chance.random() < rate and not (dead and case == DEAD) for _ in range(checks)]
        scores = [Score(name=f"check {n}", version="1", value=ok, passed=ok) for n, ok in enumerate(passes)]
        return Trial(status="completed", basis="live", scores=scores)

    return draw


def judged(dead: bool = False, stars: bool = False) -> Agent:
    """Cases are worth 0.6 to 0.9, and each score is off by 0.1 or so. `stars` rounds it to one of five."""

    def draw(chance: random.Random, case: int) -> Trial:
        value = chance.gauss(0.1 if dead and case == DEAD else 0.6 + case % 4 / 10, 0.1)
        value = float(min(5, max(1, round(value * 5)))) if stars else value
        score = Score(name="quality", version="1", kind="number", value=value, better="higher", noisy=True)
        return Trial(status="completed", basis="live", scores=[score])

    return draw


@dataclass
class Scenario:
    title: str
    baseline: Agent
    candidate: Agent
    rules: Rules = field(default_factory=Rules)
    against: BaselineKind = "replay"


@dataclass
class Figures:
    red: float  # the share of runs that exit non-zero
    regressed: float
    named: float  # the share that name the dead case as regressed
    replays: float


SCENARIOS = {
    "unchanged": Scenario("Unchanged, 95%", passing(0.95), passing(0.95)),
    "unchanged-70": Scenario("Unchanged, 70%", passing(0.7), passing(0.7)),
    "unchanged-checks": Scenario("Unchanged, four checks at 95%", passing(0.95, checks=4), passing(0.95, checks=4)),
    "unchanged-judge": Scenario("Unchanged, noisy numeric judge", judged(), judged()),
    "unchanged-stars": Scenario("Unchanged, noisy judge giving 1 to 5", judged(stars=True), judged(stars=True)),
    "unchanged-promoted": Scenario("Unchanged, 95%, promoted", passing(0.95), passing(0.95), against="promoted"),
    "unchanged-70-promoted": Scenario("Unchanged, 70%, promoted", passing(0.7), passing(0.7), against="promoted"),
    "unchanged-recording": Scenario("Unchanged, 95%, recording", passing(0.95), passing(0.95), against="recording"),
    "unchanged-70-recording": Scenario("Unchanged, 70%, recording", passing(0.7), passing(0.7), against="recording"),
    "dead": Scenario("One dead case", passing(0.95), passing(0.95, dead=True)),
    "dead-promoted": Scenario("One dead case, promoted", passing(0.95), passing(0.95, dead=True), against="promoted"),
    "dead-judge": Scenario("One dead case, noisy numeric judge", judged(), judged(dead=True)),
    "drop": Scenario("95% to 85%", passing(0.95), passing(0.85)),
    "drop-3": Scenario("95% to 85%, `trials: 3`", passing(0.95), passing(0.85), Rules(trials=3)),
    "unchanged-3": Scenario("Unchanged, 95%, `trials: 3`", passing(0.95), passing(0.95), Rules(trials=3)),
    "drop-shards": Scenario(
        "95% to 85%, shards, `trials: 5`", passing(0.95), passing(0.85), Rules(trials=5, follow_up=False)
    ),
}


def simulate(scenario: Scenario, chance: random.Random) -> Run:
    header = RunHeader(id="simulated", cohort=CohortRef(name="simulated"), rules=scenario.rules, finished=True)
    run = Run(header, [CaseResult(id=str(case), against=scenario.against) for case in range(CASES)])
    wanted = {case.id: (1, PROMOTED_TRIALS if scenario.against == "promoted" else 1) for case in run.cases}
    while wanted:
        for index, (ours, theirs) in ((int(name), counts) for name, counts in wanted.items()):
            case = run.cases[index]
            case.candidate += [scenario.candidate(chance, index) for _ in range(ours - len(case.candidate))]
            case.baseline += [scenario.baseline(chance, index) for _ in range(theirs - len(case.baseline))]
            if scenario.against == "recording":
                case.baseline[0].basis = "recorded"
        wanted = next_trials(run)
    return judge(run)


def measure(scenario: Scenario, runs: int, seed: int = 0) -> Figures:
    chance = random.Random(seed)
    outcomes = []
    for _ in range(runs):
        run = simulate(scenario, chance)
        named = any(case.id == str(DEAD) and case.change == "regressed" for case in run.cases)
        replays = sum(len(case.candidate) + len(case.baseline) * (case.against == "replay") for case in run.cases)
        outcomes.append((run.exit_code != 0, run.exit_code == 1, named, replays))
    return Figures(*map(fmean, zip(*outcomes, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Scenario | Exits non-zero | Exits 1 | Names the dead case | Replays |\n|---|---|---|---|---|")
    for name in options.scenarios or SCENARIOS:
        found = measure(SCENARIOS[name], options.runs, options.seed)
        named = f"{found.named:.1%}" if name.startswith("dead") else ""
        cells = [SCENARIOS[name].title, f"{found.red:.1%}", f"{found.regressed:.1%}", named, f"{found.replays:.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
