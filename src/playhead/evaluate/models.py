"""The model that Playhead itself asks, to judge a session or to write cases."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from playhead.evaluate.http import check_variables, fill_variables

if TYPE_CHECKING:
    from playhead.upstream import Upstream


def check_endpoint(base_url: str | None, api_key_env: str | None) -> None:
    check_variables(base_url or "")
    if api_key_env and not base_url:
        raise ValueError("api_key_env is the key for base_url. Give that too, or set the provider's usual variable")
    if api_key_env and not os.environ.get(api_key_env):
        # It is not quoted, since a key pasted here by mistake would land in a log.
        raise ValueError("api_key_env must be the name of an environment variable that is set")


@asynccontextmanager
async def open_upstream(model: str, base_url: str | None, api_key_env: str | None) -> AsyncIterator["Upstream"]:
    """An address of its own gets only its own key, never the one in the environment for the provider."""
    from playhead.upstream import Upstream
    from playhead.upstream.endpoints import SETTINGS, split_model

    environ = dict(os.environ)
    if base_url:
        settings = SETTINGS[split_model(model)[0] or "openai"]
        key = os.environ.get(api_key_env or "", "")
        environ = {settings.addresses[0]: fill_variables(base_url), next(iter(settings.keys)): key}
    upstream = Upstream(environ)
    try:
        yield upstream
    finally:
        await upstream.close()
