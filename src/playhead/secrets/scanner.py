"""One pass over bytes for every clue at once. Hyperscan is some thirty times quicker at this than `re`."""

import functools
import threading

import hyperscan


class Scanner:
    def __init__(self, clues: tuple[str, ...]) -> None:
        self._database = hyperscan.Database()
        self._database.compile(
            expressions=[clue.encode() for clue in clues],
            ids=list(range(len(clues))),
            flags=hyperscan.HS_FLAG_SOM_LEFTMOST,
        )
        self._local = threading.local()

    def hits(self, text: bytes) -> list[tuple[int, int]]:
        """Where each clue starts, with its index, from left to right."""
        found: list[tuple[int, int]] = []
        self._database.scan(text, lambda clue, start, *_: found.append((start, clue)), scratch=self._scratch())
        return sorted(found)

    def _scratch(self) -> hyperscan.Scratch:
        if not hasattr(self._local, "scratch"):
            self._local.scratch = hyperscan.Scratch(self._database)
        scratch: hyperscan.Scratch = self._local.scratch
        return scratch


scanner_for = functools.lru_cache(16)(Scanner)
