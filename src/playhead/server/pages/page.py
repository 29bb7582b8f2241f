"""What every page shares: who is asking, whether they may, and how the answer is sent."""

import asyncio
import hashlib
import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from aiohttp import web
from multidict import MultiDict

from playhead.report.html import environment
from playhead.server.access import LOCAL, Caller, secret_in
from playhead.server.errors import ForbiddenError, UnauthenticatedError, explain_failure
from playhead.server.services import SERVICES
from playhead.session.errors import UsageError
from playhead.store import Store

COOKIE = "playhead"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_TEMPLATES = environment(Path(__file__).with_name("templates"))


@dataclass
class Visit:
    request: web.Request
    caller: Caller | None = None
    form: MultiDict[str] | None = None

    @property
    def store(self) -> Store:
        return self.request.app[SERVICES].store

    @property
    def given(self) -> MultiDict[str]:
        """The form, or else the query."""
        return MultiDict(self.request.query) if self.form is None else self.form

    @property
    def csrf(self) -> str:
        return hashlib.sha256(f"csrf:{self.request.cookies.get(COOKIE, '')}".encode(errors="replace")).hexdigest()

    @property
    def is_signed_in(self) -> bool:
        return self.caller not in (None, LOCAL)

    def part(self, name: str) -> str:
        return self.request.match_info[name]

    def number(self, name: str) -> int | None:
        text = self.given.get(name, "")
        if text and not (text.isdecimal() and len(text) < 10):
            raise UsageError(f"`{name}` must be a whole number.")
        return int(text) if text else None

    def url_with(self, **changes: object) -> str:
        return f"{self.request.rel_url.raw_path}?{urlencode({**self.request.query, **changes})}"

    def show(self, template: str, status: int = 200, **values: Any) -> web.Response:
        text = _TEMPLATES.get_template(template).render(visit=self, **values)
        return web.Response(text=text, status=status, content_type="text/html", headers=_HEADERS)


def go_to(*segments: str, **query: str) -> web.Response:
    path = "/" + "/".join(quote(segment, safe="") for segment in segments)
    return web.Response(status=303, headers={"Location": f"{path}?{urlencode(query)}" if query else path})


def page(function: Callable[[Visit], web.Response]) -> Callable[[web.Request], Awaitable[web.Response]]:
    """It runs in a thread, so that no page slows ingest. Reading needs the read scope, and a form the write scope."""

    @wraps(function)
    async def handle(request: web.Request) -> web.Response:
        visit, is_form = Visit(request), request.method == "POST"
        try:
            secret = request.cookies.get(COOKIE) or secret_in(request.headers)
            visit.caller = await request.app[SERVICES].access.require(secret, "write" if is_form else "read")
            if is_form:
                posted = (await request.post()).items()
                visit.form = MultiDict((k, v.replace("\r\n", "\n")) for k, v in posted if isinstance(v, str))
                if not hmac.compare_digest(visit.form.pop("csrf", "").encode(), visit.csrf.encode()):
                    raise ForbiddenError("This form is out of date, or came from another site. Reload the page.")
            return await asyncio.to_thread(function, visit)
        except UnauthenticatedError:
            return go_to("signin", next="/" if is_form else str(request.rel_url))
        except Exception as error:
            status, message = explain_failure(error)
            return visit.show("error.html", status, message=message)

    return handle
