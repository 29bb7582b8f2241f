import pytest

from playhead.server import embedded


@pytest.fixture
def server(db):
    with embedded(db) as started:
        yield started
