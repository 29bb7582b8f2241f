"""Where each provider is, and how to sign in to it, from the variables that its own SDK reads."""

from collections.abc import Mapping

from msgspec import Struct
from yarl import URL

from playhead.protocols.base import Provider
from playhead.session.errors import PlayheadError


class UpstreamError(PlayheadError):
    """A live model could not be asked, or did not answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # where the provider answered


class Settings(Struct, frozen=True):
    addresses: tuple[str, ...]  # variables; the first that is set counts
    default: str | None
    keys: dict[str, str]  # variable -> header
    extras: dict[str, str] = {}


_BEARER = "authorization"
SETTINGS: dict[Provider, Settings] = {
    "openai": Settings(
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        "https://api.openai.com/v1",
        {"OPENAI_API_KEY": _BEARER},
        {"OPENAI_ORG_ID": "openai-organization", "OPENAI_PROJECT_ID": "openai-project"},
    ),
    "azure": Settings(
        ("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"),
        None,
        {"AZURE_OPENAI_API_KEY": "api-key", "AZURE_API_KEY": "api-key", "AZURE_OPENAI_AD_TOKEN": _BEARER},
    ),
    "anthropic": Settings(
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
        "https://api.anthropic.com",
        {"ANTHROPIC_API_KEY": _BEARER, "ANTHROPIC_AUTH_TOKEN": _BEARER},
    ),
    "gemini": Settings(
        ("GOOGLE_GEMINI_BASE_URL",),
        "https://generativelanguage.googleapis.com",
        dict.fromkeys(("GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"), "x-goog-api-key"),
    ),
}
_CREDENTIALS = {_BEARER, "api-key", "x-api-key", "x-goog-api-key", "cookie"}
_PREFIXES: dict[str, Provider] = {**{name: name for name in SETTINGS}, "google": "gemini"}
_FAMILIES: dict[str, Provider] = {"claude": "anthropic", "gemini": "gemini"}


class Endpoints:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = {name: value.strip() for name, value in environ.items() if value.strip()}

    def url(self, provider: Provider, path: str) -> URL:
        """`path` is percent-encoded, and may have a query."""
        settings = SETTINGS[provider]
        variable = self._first(*settings.addresses)
        address = self._environ[variable] if variable else self._first(*settings.keys) and settings.default
        if not address:
            joint = "or" if settings.default else "and"
            raise UpstreamError(f"Playhead has no key: set {next(iter(settings.keys))} {joint} {settings.addresses[0]}")
        try:
            base, rest = URL(address), URL(path, encoded=True)
            if base.scheme not in ("http", "https") or not base.host:
                raise ValueError(address)
        except ValueError:
            raise UpstreamError(f"{variable} is not an address: it must start with http:// or https://") from None
        joined = base.with_path(base.raw_path.rstrip("/") + rest.raw_path, encoded=True)
        return joined.with_query({**base.query, **rest.query})

    def headers(self, provider: Provider, given: Mapping[str, str]) -> dict[str, str]:
        """The caller's headers, with Playhead's credentials in place of its own."""
        settings = SETTINGS[provider]
        given = {name.lower(): value for name, value in given.items()}
        headers = {header: self._environ[name] for name, header in settings.extras.items() if name in self._environ}
        headers |= {name: value for name, value in given.items() if name not in _CREDENTIALS}
        if variable := self._first(*settings.keys):
            # Older Anthropic clients ask for an API version that wants the key in a header of its own.
            header = (
                "x-api-key" if variable == "ANTHROPIC_API_KEY" and "x-api-key" in given else settings.keys[variable]
            )
            headers[header] = ("Bearer " if header == _BEARER else "") + self._environ[variable]
        return headers

    def without_keys(self, text: str) -> str:
        """Providers quote a key that they turn down."""
        keys = (self._environ.get(name, "") for settings in SETTINGS.values() for name in settings.keys)
        for key in keys:
            text = text.replace(key, "[key]") if len(key) >= 8 else text
        return text

    def provider_of(self, model: str, hint: str | None = None) -> tuple[Provider, str]:
        """Who serves a model, and its name there. `hint` is what a recording calls the provider."""
        provider, name = split_model(model)
        if provider:
            return provider, name
        hinted = (provider for provider in reversed(SETTINGS) if provider in (hint or ""))
        family = (provider for start, provider in _FAMILIES.items() if name.startswith(start))
        likely = next(family, None) or next(hinted, None) or "openai"
        if self._first(*SETTINGS[likely].keys, *SETTINGS[likely].addresses):
            return likely, name
        # An address of the user's own may be a gateway, which serves anyone's models.
        return next((other for other, its in SETTINGS.items() if self._first(*its.addresses)), likely), name

    def _first(self, *variables: str) -> str | None:
        return next((name for name in variables if name in self._environ), None)


def split_model(model: str) -> tuple[Provider | None, str]:
    """Read "anthropic:claude-haiku-4-5". Other colons, as in "llama3:8b", belong to the name."""
    prefix, _, name = model.partition(":")
    return (_PREFIXES[prefix], name) if name and prefix in _PREFIXES else (None, model)
