"""Replacing secrets with one fixed mask, before anything is stored, compared or forwarded."""

from playhead.secrets.masker import Masker
from playhead.secrets.names import MASK

__all__ = ["MASK", "Masker"]
