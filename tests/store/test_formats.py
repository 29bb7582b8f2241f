"""What a released Playhead stored must keep opening."""

import shutil

import pytest
from sqlalchemy import update

from playhead.session.errors import PlayheadError
from playhead.store import formats, open_store
from playhead.store.database import Database
from tests.support.processes import ROOT, playhead_json

RELEASED = sorted((ROOT / "tests/fixtures/formats").iterdir())


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_store_a_cohort_file_and_a_baseline_open_whole(folder):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    with open_store("store.db") as store:
        sessions = list(store.sessions.each())
        assert [len(session.tool_calls) for session in sessions] == [4, 2, 2, 5]
        assert store.cohorts.case_ids("refunds@v1") == [session.id for session in sessions]
        assert [score.passed for score in store.scores.of(sessions[0].id)] == [True]
        assert [case.outputs[-1] for case in store.runs.get("first").cases if case.id == sessions[0].id] == [
            sessions[0].output
        ]
    run = playhead_json("run", "--no-save")
    assert [case["against"] for case in run["cases"]] == ["promoted"] * 4


def test_a_store_from_a_newer_playhead_is_refused(db):
    open_store(db).close()
    database = Database(db)
    with database.writing() as connection:
        connection.execute(update(formats._version).values(version_num=str(formats.FORMAT + 1)))
    database.close()
    with pytest.raises(PlayheadError, match="newer Playhead"):
        open_store(db)
