"""Investigations: queues of sessions with a rubric, and the labels and notes that reviewers give them."""

import math
import re
from collections.abc import Mapping
from typing import Literal, TypeAlias

from msgspec import Struct

from playhead.session.errors import UsageError
from playhead.session.jsontext import Json, as_text

Author: TypeAlias = Literal["person", "model"]
Answer: TypeAlias = str | float
Phase: TypeAlias = Literal["draft", "open", "closed"]  # only an open investigation takes labels and notes

MOST_CHARACTERS = 20_000  # of a note or an answer
# An export has these columns beside the questions'.
LABEL_COLUMNS = ("session_id", "reviewer", "by", "input", "output", "notes")


class Question(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    kind: Literal["categorical", "numeric", "text"]
    prompt: str = ""
    choices: list[str] = []
    min: float | None = None
    max: float | None = None
    required: bool = True

    def check(self) -> None:
        if not re.fullmatch(r"\w{1,100}", self.name) or self.name.casefold() in LABEL_COLUMNS:
            raise UsageError(
                f"A question can't be named {self.name!r}. Use letters, digits and _, "
                f"and none of {', '.join(LABEL_COLUMNS)}."
            )
        distinct = {choice.strip().casefold() for choice in self.choices} - {""}
        if self.kind == "categorical" and not 2 <= len(distinct) == len(self.choices):
            raise UsageError(f"Question {self.name} needs two or more choices, each different from the others.")
        if self.choices and self.kind != "categorical":
            raise UsageError(f"Question {self.name} has choices. Make it categorical, or remove them.")
        if (self.min, self.max) != (None, None) and self.kind != "numeric":
            raise UsageError(f"Question {self.name} has a range. Make it numeric, or remove `min` and `max`.")
        if not self._range[0] < self._range[1]:
            raise UsageError(f"Question {self.name} needs a `min` below its `max`.")

    def read(self, given: Json) -> Answer:
        """An answer as typed into a form, a file or a command, in the rubric's own spelling."""
        text = as_text(given).strip()
        if len(text) > MOST_CHARACTERS:
            raise UsageError(f"The answer to {self.name} is over {MOST_CHARACTERS:,} characters. Shorten it.")
        if self.kind == "text":
            return text
        if self.kind == "categorical":
            for choice in self.choices:
                if choice.strip().casefold() == text.casefold():
                    return choice
            raise UsageError(f"{text[:80]!r} is no answer to {self.name}. Choose from: {', '.join(self.choices)}.")
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        low, high = self._range
        if not (math.isfinite(number) and low <= number <= high):
            bounds = f" from {low:g}" * (self.min is not None) + f" up to {high:g}" * (self.max is not None)
            raise UsageError(f"{text[:80]!r} is no answer to {self.name}. Give a number{bounds}, with . for decimals.")
        return number

    @property
    def _range(self) -> tuple[float, float]:
        return -math.inf if self.min is None else self.min, math.inf if self.max is None else self.max


class Investigation(Struct, kw_only=True, forbid_unknown_fields=True):
    name: str
    rubric: list[Question]
    description: str = ""
    blind: bool = False  # until it is closed, reviewers see only their own labels and notes
    reviewers: int = 1  # how many people are to label each session
    phase: Phase = "open"
    created_ns: int = 0

    @property
    def hides_answers(self) -> bool:
        return self.blind and self.phase != "closed"

    def check(self) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,99}", self.name):
            raise UsageError(f"An investigation can't be named {self.name!r}. Use letters, digits, and _ . or -.")
        if not self.rubric:
            raise UsageError(f"Investigation {self.name} has no rubric. Give it at least one question.")
        if len({question.name.casefold() for question in self.rubric}) < len(self.rubric):
            raise UsageError(f"Two questions of {self.name} have the same name. Rename one.")
        if not 1 <= self.reviewers <= 100:
            raise UsageError("`reviewers` is how many people label each session: from 1 to 100.")
        for question in self.rubric:
            question.check()

    def question(self, name: str) -> Question:
        for question in self.rubric:
            if question.name.casefold() == name.casefold():
                return question
        names = ", ".join(question.name for question in self.rubric)
        raise UsageError(f"Investigation {self.name} has no question {name!r}. It asks: {names}.")

    def read_answers(self, given: Mapping[str, Json]) -> dict[str, Answer]:
        """Blank answers are left out."""
        filled = {name: value for name, value in given.items() if value is not None and as_text(value).strip()}
        answers = {self.question(name).name: self.question(name).read(value) for name, value in filled.items()}
        missing = [question.name for question in self.rubric if question.required and question.name not in answers]
        if missing or not answers:
            raise UsageError(f"The label is not complete. Answer {', '.join(missing) or 'at least one question'}.")
        return answers


class Progress(Struct, kw_only=True):
    investigation: Investigation
    sessions: int
    done: int  # sessions with as many people's labels as the investigation asks for
    person_labels: int
    model_labels: int


class Item(Struct, kw_only=True):
    """A session in the queue. It tells who has labelled it, and never how."""

    session_id: str
    done: bool = False
    labelled_by: list[str] = []
    reserved_by: list[str] = []
    skipped_by: list[str] = []


class Label(Struct, kw_only=True):
    session_id: str
    reviewer: str
    by: Author
    answers: dict[str, Answer]
    created_ns: int = 0


class Note(Struct, kw_only=True):
    """`pointer` is a JSON Pointer into the session, such as /turns/0/steps/1 or /turns/0/steps/1/result/status.

    `start` and `end` narrow the text there to a range of Unicode code points, with `end` left out.
    """

    id: str = ""
    session_id: str
    reviewer: str
    by: Author
    text: str
    pointer: str = ""
    start: int | None = None
    end: int | None = None
    quote: str = ""  # the start of what it was pinned to
    revision: str = ""  # the session's at that time
    created_ns: int = 0
