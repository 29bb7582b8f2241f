"""The `kubernetes` section, which `playhead run --kubernetes` reads."""

from pydantic import Field

from playhead.experiment.section import Section
from playhead.session.jsontext import Json


class Kubernetes(Section):
    image: str  # the agent's; its command starts in the image's working directory
    python: str = "python3"  # in that image
    shards: int = Field(2, ge=1, le=1000)
    namespace: str | None = None  # by default kubectl's; the Playhead server must be in it
    service: str = "playhead"  # the Helm release's Service, whose Secret has the same name
    secret: str | None = None  # one whose `token` has the write scope
    sidecar_image: str | None = None  # by default the server's
    resources: dict[str, Json] = {}  # of the agent's container
    image_pull_secrets: list[str] = []
    deadline: int = Field(3600, gt=0)  # seconds for the whole Job
