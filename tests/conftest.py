import os
import sys

import pytest
from hypothesis import settings

from tests.support.desk import scripted_model
from tests.support.postgres import postgres_server
from tests.support.project import OWN_AGENTS, Project
from tests.support.puppet import puppet_model

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("fuzz", max_examples=5000, deadline=None, database=None)
settings.load_profile("seeded")

# A developer's own keys and endpoints must never reach a test.
for name in list(os.environ):
    if name.startswith(("PLAYHEAD_", "OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "OTEL_")):
        del os.environ[name]


@pytest.fixture(scope="session")
def model():
    with scripted_model() as server:
        yield server


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """The default store is under the working directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def puppet():
    with puppet_model() as server:
        yield server


@pytest.fixture
def plain(puppet):
    """Record the hand-written agent, with a habit if one is given."""

    def record(conversations=(["Refund A-1"], ["Refund A-5"]), **env):
        project = Project([sys.executable, OWN_AGENTS / "plain.py"], puppet, **env)
        project.answers = project.record(conversations)
        return project

    return record


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def db(request, tmp_path):
    """An empty store's location, on each database."""
    return (
        str(tmp_path / "store.db") if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
    )
