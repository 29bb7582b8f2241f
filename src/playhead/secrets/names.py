"""Which names hold secrets: attribute keys, JSON keys, headers and variables alike."""

import functools
import re
from collections.abc import Callable, Iterable

# No quote or backslash, so it is valid at any depth of nested JSON.
MASK = "[playhead:masked]"

_KEYS = "api|secret|access|private|signing|encryption|subscription|account|master"
# The endings of every name that can hold a secret, for the scanner.
STEMS = rf"(?:{_KEYS})[-_. ]?key|passw(?:or)?d|passphrase|secret|token|authorization|cookie|credentials?"

_ALWAYS = re.compile(
    rf"(?:(?:{_KEYS})key|passw(?:or)?d|passphrase|secret"
    r"|(?:access|refresh|auth|api|bearer|session|security|bot|private|secret)token|^idtoken"
    r"|(?:^|proxy|http|headers?|^x.*)authorization)$"
)
_POSITIONS = re.compile(
    r"(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|resume|start|starting"
    r"|scroll|delta|progress|idempotency|client|request|cancel|cancellation)token$"
)
_OPAQUE = re.compile(r"(?=\D*\d)\S{16,}")

Test = Callable[[str], bool]


class Names:
    def __init__(self, extra: Iterable[str] = ()) -> None:
        self._extra = tuple(map(_letters, extra))
        self.test_for = functools.lru_cache(4096)(self._test_for)

    def hides(self, name: str, value: str) -> bool:
        test = self.test_for(name[-80:])
        return test is not None and value != "" and test(value)

    def _test_for(self, name: str) -> Test | None:
        """What a value under this name must look like to count as a secret; None if it never does."""
        letters = _letters(name)
        if _ALWAYS.search(letters) or letters.endswith(self._extra):
            return lambda value: True
        if letters.endswith("cookie"):
            return lambda value: "=" in value
        if letters.endswith(("token", "credential", "credentials")) and not _POSITIONS.search(letters):
            return lambda value: _OPAQUE.fullmatch(value) is not None
        return None


def _letters(name: str) -> str:
    return re.sub(r"[-_. ]", "", name.lower())
