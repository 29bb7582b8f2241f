"""What every route and job is given."""

from aiohttp import web

from playhead.forward.destination import queues_by_signal
from playhead.ingest import Ingest
from playhead.secrets import Masker
from playhead.server.access import Access
from playhead.server.intake import Intake
from playhead.server.metrics import Metrics
from playhead.server.settings import Settings
from playhead.store import Store
from playhead.upstream import Upstream


class Services:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings = settings
        self.store = store  # its methods block: call them through asyncio.to_thread
        self.access = Access(settings, store)
        self.metrics = Metrics()
        self.intake = Intake(settings, self.metrics)
        self.masker = Masker(settings.mask, settings.mask_names)
        self.live = Ingest(store, self.masker, queues_by_signal(settings.forward))
        self.imports = Ingest(store, self.masker)  # history is not forwarded
        self.upstream = Upstream()
        self.stopping = False


SERVICES = web.AppKey("services", Services)
