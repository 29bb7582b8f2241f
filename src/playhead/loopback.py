"""What a server with no token may trust: callers on this machine, but not a web page in their browser."""

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def foreign_header(headers: Mapping[str, str]) -> str | None:
    """The header, if any, that shows a request to come from another site or through a rebound name."""
    for name, scheme in (("Host", "//"), ("Origin", "")):
        try:
            if name in headers and not is_loopback(urlsplit(scheme + headers[name]).hostname):
                return name
        except ValueError:
            return name
    return None
