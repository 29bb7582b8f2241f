"""Two rule-based ways to label a support ticket and quote the evidence."""

import re

CUES = {
    "billing": ("charged", "invoice", "refund"),
    "technical": ("crash", "error", "freezes", "log in"),
}
ABSTAIN = {"label": "abstain", "evidence": ""}


def read(ticket: str) -> str:
    """Stands in for a ticket system whose attachment store never answers."""
    if "attached" in ticket:
        raise TimeoutError("the attachment store did not answer")
    return ticket


def first_cue(ticket: str) -> dict[str, str]:
    """Stops at the first of a few words, and quotes the word as it knows it rather than as it was written."""
    text = read(ticket).lower()
    for word, label in [("charged", "billing"), ("invoice", "billing"), ("crash", "technical"), ("error", "technical")]:
        if word in text:
            return {"label": label, "evidence": word}
    return ABSTAIN


def most_cues(ticket: str) -> dict[str, str]:
    """Counts the cues for each label, abstains on a tie, and quotes the sentence that holds the first."""
    text = read(ticket)
    found = {label: [cue for cue in cues if cue in text.lower()] for label, cues in CUES.items()}
    if len(found["billing"]) == len(found["technical"]):
        return ABSTAIN
    label = max(found, key=lambda name: len(found[name]))
    sentences = re.split(r"(?<=[.?!]) ", text)
    return {"label": label, "evidence": next(part for part in sentences if found[label][0] in part.lower())}
