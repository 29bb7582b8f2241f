"""The answers that a question allows, and which of them a reply gives. Each is one token, so it has a probability."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_uppercase

from playhead.evaluate.contract import Result, Value
from playhead.session.jsontext import Json

UNSURE = "unsure"
MOST_CHOICES = len(ascii_uppercase)

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_LEAD = r"""[\s*_`#>"'(\[]*(?:answer\W+)?"""
# "No refund was made, so yes" and "4.5" must not be read by their first word.
_END = r"""[ \t*_`"')\]]*(?:$|/\d+|[\r\n\u2013\u2014]|[.,:;!)-](?!\w))"""
_MARKUP = " \t\r\n*_`#>\"'([."


@dataclass(frozen=True)
class Form:
    instruction: str
    values: Mapping[str, Value]  # by the word that the judge is to write
    ordered: bool = False  # neighbouring answers nearly agree


def yes_or_no() -> Form:
    return Form("Answer yes or no.", {"yes": True, "no": False})


def one_of(choices: Mapping[str, str]) -> Form:
    """`choices` gives each label its meaning, which may be empty."""
    letters = dict(zip(ascii_uppercase, choices, strict=False))
    lines = (f"{letter}) {label}{choices[label] and ': '}{choices[label]}\n" for letter, label in letters.items())
    return Form(f"{''.join(lines)}Answer with one of these letters.", letters)


def on_scale(low: int, high: int) -> Form:
    values = {str(number): float(number) for number in range(low, high + 1)}
    return Form(f"Answer with a whole number from {low} to {high}.", values, ordered=True)


def read_answer(form: Form, text: str, logprobs: list[Json], threshold: float) -> Result:
    """An answer that is missing, unsure or less probable than `threshold` is held: it has no value."""
    spellings = {value.casefold(): word for word, value in form.values.items() if isinstance(value, str)}
    spellings |= {word.casefold(): word for word in (*form.values, UNSURE)}
    text = _THINKING.sub("", text).strip()
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    found = re.match(f"{_LEAD}({either}){_END}", text, re.IGNORECASE)
    if not found or found[1].casefold() not in spellings:
        return Result(None, explanation=f"held: the judge gave none of the answers: {text[:200]!r}")
    word, reason = spellings[found[1].casefold()], text[found.end() :].strip()[:2000]
    if word == UNSURE:
        return Result(None, explanation=f"held: the judge is unsure. {reason}".strip())
    details: dict[str, Json] = {"answer": form.values[word]}
    if chances := _chances(form, word, logprobs):
        near = (other for other in form.values if other == word or (form.ordered and abs(int(other) - int(word)) == 1))
        details["probability"] = probability = round(sum(chances[other] for other in near), 4)
        details["probabilities"] = {other: round(chance, 4) for other, chance in chances.items()}
        if probability < threshold:
            held = f"held: the judge gave {word} a probability of {probability:.2f}, below the threshold {threshold:g}"
            return Result(None, explanation=held, details=details)
    return Result(form.values[word], explanation=reason or None, details=details)


def _chances(form: Form, word: str, logprobs: list[Json]) -> dict[str, float] | None:
    """The probabilities at the reply's first word, shared out among the allowed answers."""
    words = {each.casefold(): each for each in (*form.values, UNSURE)}

    def meant(entry: Json) -> str | None:
        token = str(entry.get("token")).strip(_MARKUP).casefold()
        return UNSURE if len(token) > 1 and UNSURE.startswith(token) else words.get(token)

    first = next((entry for entry in logprobs if str(entry.get("token")).strip(_MARKUP)), None)
    if first is None or meant(first) != word:  # as where the model thought first, or spelt 10 as two tokens
        return None
    masses = dict.fromkeys(words.values(), 0.0)
    for entry in {entry.get("token"): entry for entry in (first, *(first.get("top_logprobs") or ()))}.values():
        if (answer := meant(entry)) and isinstance(entry.get("logprob"), int | float):
            masses[answer] += math.exp(min(entry["logprob"], 0))
    # With no alternatives listed, the answer's own probability is all that is known.
    total = sum(masses.values()) if first.get("top_logprobs") else 1.0
    return {each: mass / total for each, mass in masses.items()} if masses[word] else None
