"""What a server with no token may trust: callers on this machine, but not a web page in their browser."""

import functools
import ipaddress
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit


@functools.lru_cache(64)
def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def foreign_header(headers: Mapping[str, str], allowed: Collection[str] = (), *, local: bool = True) -> str | None:
    """The header, if any, that shows a request to come from another site or through a rebound name.

    `allowed` holds the server's other host names. One that is not `local` answers to any name.
    """
    host, origin = headers.get("Host"), headers.get("Origin")
    if local and host is not None:
        name = _parts(f"//{host}")[1]
        if not is_loopback(name) and name not in allowed:
            return "Host"
    if origin is not None:
        authority, name = _parts(origin)
        if not name or (authority != (host or "").lower() and name not in allowed):
            return "Origin"
    return None


def _parts(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
        return parts.netloc.lower(), parts.hostname or ""
    except ValueError:
        return "", ""
