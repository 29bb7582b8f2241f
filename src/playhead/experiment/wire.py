"""The `wire` section."""

from playhead.experiment.section import Section


class Wire(Section):
    pass
