import itertools
import json
import os
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from playhead.importers.files import find_files
from playhead.importers.importer import Query
from playhead.importers.pipeline import Import
from playhead.importers.summary import Summary
from playhead.session.summary import SessionFilter
from playhead.store import open_store

VENDORS = ("LANGFUSE_", "LANGSMITH_", "LANGCHAIN_", "BRAINTRUST_", "LOGFIRE_", "PHOENIX_", "MLFLOW_")


@pytest.fixture(autouse=True)
def _no_vendor_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith(VENDORS)]:
        monkeypatch.delenv(name)


@dataclass
class Imported:
    summary: Summary
    sessions: list


class Importing:
    """Each call is one import, into the same store."""

    def __init__(self, store):
        self.store, self._numbers = store, itertools.count(1)

    def contents(self, *contents):
        names = [f"export-{next(self._numbers)}" for _ in contents]
        for name, content in zip(names, contents, strict=True):
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.files(*names)

    def files(self, *names):
        return self._finish(self._read(names))

    def summary_of(self, *names):
        return self._read(names).finish()

    def _read(self, names):
        run = Import(self.store, None, lambda _: None)
        for file in find_files(map(str, names)):
            run.read(file, lambda _: None)
        return run

    def pull(self, vendor, **query):
        run = Import(self.store, None, lambda _: None)
        run.pull(vendor, Query(**query), lambda _: None)
        return self._finish(run)

    def _finish(self, run):
        summary = run.finish()
        return Imported(
            summary, [self.store.sessions.get(found.id) for found in self.store.sessions.list(SessionFilter())]
        )


@pytest.fixture
def importing(tmp_path):
    with open_store(str(tmp_path / "playhead.db")) as store:
        yield Importing(store)


@pytest.fixture
def vendor():
    """A loopback API. Set `routes[path]` to a function from a request to a body, or to (status, body, headers)."""
    api = SimpleNamespace(routes={}, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asked = dict(parse_qsl(url.query)) | json.loads(body or "{}")
            api.requests.append(request := SimpleNamespace(path=unquote(url.path), asked=asked, headers=self.headers))
            answer = api.routes.get(request.path, lambda _: (404, {}, {}))(request)
            status, content, headers = answer if isinstance(answer, tuple) else (200, answer, {})
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        api.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield api
        server.shutdown()
