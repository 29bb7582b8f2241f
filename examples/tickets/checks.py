"""Four booleans for each ticket."""

import json

from playhead import Session

LABELS = ("billing", "technical", "abstain")


def score(ticket: str, output: str, failed: bool, expected: str) -> dict[str, bool]:
    try:
        answer = json.loads(output)
    except ValueError:
        answer = None
    shape = (
        isinstance(answer, dict)
        and answer.keys() == {"label", "evidence"}
        and answer["label"] in LABELS
        and isinstance(answer["evidence"], str)
    )
    return {
        "no_error": not failed,
        "shape": shape,
        "evidence": shape and is_quoted(answer["label"], answer["evidence"], ticket),
        "label": shape and answer["label"] == expected,
    }


def is_quoted(label: str, evidence: str, ticket: str) -> bool:
    """A label needs a literal quote, and an abstention has none."""
    return evidence == "" if label == "abstain" else bool(evidence.strip()) and evidence in ticket


def triage(session: Session, reference: str) -> dict[str, bool]:
    return score(session.input, session.output, session.status == "error", reference)
