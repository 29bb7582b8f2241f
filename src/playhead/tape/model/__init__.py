"""Whether a model request gets its recorded reply."""

from playhead.tape.model.habits import Habits
from playhead.tape.model.tape import ModelTape, Ruling

__all__ = ["Habits", "ModelTape", "Ruling"]
