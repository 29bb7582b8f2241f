"""The `tools` section."""

from playhead.experiment.section import Section


class ToolRule(Section):
    policy: str = "history"
