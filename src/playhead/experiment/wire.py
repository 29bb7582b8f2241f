"""The `wire` section: MCP servers and HTTP APIs that the sidecar stands in for."""

from fnmatch import fnmatchcase
from typing import Annotated, Self

from pydantic import Field, model_validator

from playhead.experiment.section import Section
from playhead.experiment.tools import Pointer

Name = Annotated[str, Field(pattern=r"^[\w.-]+$")]
Url = Annotated[str, Field(pattern=r"^https?://")]


class McpServer(Section):
    env: str | None = None  # the variable from which the agent reads this server's URL
    tools: list[str] | None = None  # names or globs, as the server calls them
    prefix: str = ""  # what the agent puts before them for the model
    url: Url | None = None  # the real server, for recording and passthrough
    command: list[str] | None = None

    @model_validator(mode="after")
    def _one_upstream(self) -> Self:
        if self.url and self.command:
            raise ValueError("give `url` or `command`, not both")
        return self


class HttpRoute(Section):
    request: str = Field(pattern=r"^[A-Z]+ /\S*$")  # "GET /orders/{order_id}"
    tool: str
    body: Pointer | None = None  # where in a JSON body the arguments are
    error_status: int = Field(500, ge=400, le=599)
    claim: bool = False  # hand the model's call to the agent, whose tool then makes this request


class HttpApi(Section):
    env: str | None = None
    url: Url | None = None
    routes: list[HttpRoute] = []


class Wire(Section):
    mcp: dict[Name, McpServer] = {}
    http: dict[Name, HttpApi] = {}

    @property
    def names(self) -> frozenset[str]:
        return frozenset(self.mcp | self.http)

    @property
    def routed_tools(self) -> set[str]:
        return {route.tool for api in self.http.values() for route in api.routes}

    @property
    def claimed_tools(self) -> set[str]:
        return {route.tool for api in self.http.values() for route in api.routes if route.claim}

    def with_servers_of(self, other: "Wire") -> "Wire":
        """These routes and names, added to the other's. Addresses and commands are the other's alone."""
        mcp = {
            name: server.model_copy(update=other.mcp.get(name, McpServer()).model_dump(include={"url", "command"}))
            for name, server in self.mcp.items()
        }
        http = {
            name: api.model_copy(update={"url": other.http.get(name, HttpApi()).url}) for name, api in self.http.items()
        }
        return Wire(mcp=other.mcp | mcp, http=other.http | http)

    def covers(self, tool: str, server: str | None) -> bool:
        """Whether a recorded call would come through one of these wires."""
        patterns = [server.prefix + name for server in self.mcp.values() for name in server.tools or ()]
        return server in self.names or tool in self.routed_tools or any(fnmatchcase(tool, name) for name in patterns)

    def addresses(self, url: str, upstream_only: bool = False) -> list[str]:
        """Where the sidecar at `url` serves each wire."""
        mcp = [f"{url}/mcp/{name}" for name, server in self.mcp.items() if server.url or not upstream_only]
        return mcp + [f"{url}/http/{name}" for name, api in self.http.items() if api.url or not upstream_only]

    def environment(self, url: str) -> dict[str, str]:
        mcp = {server.env: f"{url}/mcp/{name}" for name, server in self.mcp.items() if server.env}
        return mcp | {api.env: f"{url}/http/{name}" for name, api in self.http.items() if api.env}
