"""Patterns for `prompt.ignore`, where a model request differs from its recording only by a date or the like."""

import re

from playhead.misses.volatile import pattern_of, volatile_changes
from playhead.session.replay import Difference

_LEAD_IN = re.compile(r"(?:\b[^\W\d]+[ :=]+){0,2}$")


def patterns_for(differences: list[Difference]) -> list[str]:
    """None unless they would resolve every difference. Each keeps the words before it, to match only there."""
    patterns = []
    for difference in differences:
        old, new = difference.recorded, difference.actual
        if not (isinstance(old, str) and isinstance(new, str) and (changes := volatile_changes(old, new))):
            return []
        previous_end = 0
        for part in changes:
            before = _LEAD_IN.search(new, max(previous_end, part.start() - 60), part.start())
            patterns.append((before[0] if before else "") + pattern_of(part))
            previous_end = part.end()
    return list(dict.fromkeys(patterns))
