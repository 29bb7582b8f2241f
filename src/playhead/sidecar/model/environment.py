"""The variables that point an agent's model clients and exporters at the sidecar, and take its keys away."""

from collections.abc import Collection, Iterable, Mapping
from urllib.parse import urlsplit

from playhead.session.model import Session
from playhead.upstream.endpoints import SETTINGS

DUMMY_KEY = "playhead-replay"
VENDORS = "/vendor"  # what a tracing vendor's SDK sends here is dropped, unless it is OTLP
_VENDOR_ADDRESSES = {
    "LANGFUSE_": ("LANGFUSE_BASE_URL", "LANGFUSE_HOST"),
    "LANGSMITH_": ("LANGSMITH_ENDPOINT",),
    "LANGCHAIN_": ("LANGCHAIN_ENDPOINT",),
    "LOGFIRE_TOKEN": ("LOGFIRE_BASE_URL",),
    "PHOENIX_": ("PHOENIX_COLLECTOR_ENDPOINT",),
    "TRACELOOP_": ("TRACELOOP_BASE_URL",),
}


def models_used(sessions: Iterable[Session]) -> set[str]:
    return {f"{call.provider} {call.request.model}".lower() for each in sessions for call in each.model_calls}


def agent_environment(
    url: str, inherited: Mapping[str, str], used: Collection[str], allowed: Collection[str] = ()
) -> dict[str, str]:
    """Some frameworks choose a provider by which keys are set, so only those in use get a dummy."""
    found = {"PLAYHEAD_SIDECAR": url, "OTEL_EXPORTER_OTLP_ENDPOINT": url}
    for provider, settings in SETTINGS.items():
        keys = [name for name in settings.keys if name in inherited]
        is_named = any(provider in names or (provider == "anthropic" and "claude" in names) for names in used)
        if not keys and (is_named or provider == "openai" or (not used and provider != "azure")):
            keys = [next(iter(settings.keys))]
        found |= dict.fromkeys(keys, DUMMY_KEY)
        if provider != "azure" or keys or settings.addresses[0] in inherited:
            found |= dict.fromkeys(settings.addresses, f"{url}/v1" if provider == "openai" else url)
    for signal in ("TRACES", "LOGS", "METRICS"):
        if (name := f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT") in inherited:
            found[name] = f"{url}/v1/{signal.lower()}"
    for prefix, names in _VENDOR_ADDRESSES.items():
        hosts = {urlsplit(inherited.get(name, "")).hostname for name in names}
        is_allowed = any(address.rpartition(":")[0] in hosts for address in allowed)
        if any(name.startswith(prefix) for name in inherited) and not is_allowed:
            found |= dict.fromkeys(names, url + VENDORS)
    direct = ",".join(filter(None, [inherited.get("NO_PROXY") or inherited.get("no_proxy"), "127.0.0.1,localhost"]))
    return found | {"NO_PROXY": direct, "no_proxy": direct}
