"""The `agent` section for a running service."""

from playhead.experiment.section import Section


class ServiceAgent(Section):
    url: str
