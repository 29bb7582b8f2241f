"""One pass over bytes for every clue at once. Hyperscan is some thirty times quicker at this than `re`."""

import functools
import threading

import hyperscan


class _Database:
    def __init__(self, clues: tuple[str, ...], flags: int) -> None:
        self._compiled = hyperscan.Database()
        self._compiled.compile(expressions=[clue.encode() for clue in clues], ids=list(range(len(clues))), flags=flags)
        self._local = threading.local()

    def scan(self, text: bytes) -> list[tuple[int, int]]:
        if not hasattr(self._local, "scratch"):
            self._local.scratch = hyperscan.Scratch(self._compiled)
        found: list[tuple[int, int]] = []
        self._compiled.scan(text, lambda clue, start, *_: found.append((start, clue)), scratch=self._local.scratch)
        return found


class Scanner:
    """Tracking where a match starts is slow, to compile and to run, so that is done only once there is one."""

    def __init__(self, clues: tuple[str, ...]) -> None:
        self._clues = clues
        self._any = _Database(clues, hyperscan.HS_FLAG_SINGLEMATCH)

    def has_clue(self, text: bytes) -> bool:
        return bool(self._any.scan(text))

    def hits(self, text: bytes) -> list[tuple[int, int]]:
        """Where each clue starts, with its index, from left to right."""
        return sorted(self._where.scan(text)) if self.has_clue(text) else []

    @functools.cached_property
    def _where(self) -> _Database:
        return _Database(self._clues, hyperscan.HS_FLAG_SOM_LEFTMOST)


scanner_for = functools.lru_cache(16)(Scanner)
