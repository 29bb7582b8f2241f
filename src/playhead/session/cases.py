"""Cohorts: frozen sessions and dataset rows, ready to replay."""

from msgspec import Struct

from playhead.session.jsontext import Json
from playhead.session.model import Session


class Case(Struct, kw_only=True, omit_defaults=True):
    id: str
    session: Session
    recorded: bool = True  # False for a dataset row, whose session holds only inputs
    reference: Json = None  # for evaluators; never shown to the agent
    split: str | None = None
    synthetic: bool = False


class Cohort(Struct, kw_only=True):
    name: str
    version: int
    digest: str  # of the cases' content
    label: str | None = None
    created_ns: int = 0
    erased: list[str] = []  # ids of members that were since erased for good
    cases: list[Case] = []
