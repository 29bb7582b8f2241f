import os

import pytest

from tests.support.desk import scripted_model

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
