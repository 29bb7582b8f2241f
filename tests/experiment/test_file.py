import pytest

from playhead.experiment.file import load_experiment
from playhead.session.errors import UsageError

CLEAN = 'cohort: refunds\nagent:\n  command: [python, agent.py, "{turns}"]\n'


def load(tmp_path, content):
    path = tmp_path / "playhead.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_experiment(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "---\n# refunds\n" + CLEAN + "\n\n",
        CLEAN + "evaluators:\n  # - checks.py:polite\ntools:\n",
        CLEAN.replace('"', ""),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert load(tmp_path, content) == load(tmp_path, CLEAN)


def test_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "suite").mkdir()
    assert load(tmp_path / "suite", CLEAN).folder == tmp_path / "suite"


def test_text_stays_text(tmp_path):
    experiment = load(
        tmp_path,
        CLEAN + "  env: {DEBUG: true, VERSION: 1.10, EMPTY: }\n"
        "override: {params: {country: no, day: 2027-01-02, at: 12:30, zip: 01234, top_p: 1e-3, store: false}}",
    )
    assert experiment.agent.env == {"DEBUG": "true", "VERSION": "1.10", "EMPTY": ""}
    assert list(experiment.override.params.values()) == ["no", "2027-01-02", "12:30", "01234", 0.001, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "overide: {model: x}", "`overide` is not a setting. Did you mean `override`?"),
        (CLEAN + "override: {modle: x}", "`override.modle` is not a setting. Did you mean `model`?"),
        (CLEAN.replace("command", "comand"), "`agent.comand` is not a setting. Did you mean `command`?"),
        ("cohort: a\nagent: {functoin: 'a.py:run'}", "`agent.functoin` is not a setting. Did you mean `function`?"),
        (CLEAN + "tools: {search: {polcy: history}}", "`tools.search.polcy` is not a setting. Did you mean `policy`?"),
        (CLEAN + "  url: http://127.0.0.1:1", "doesn't go with the keys beside it"),
        ("cohort: a\nagent: python agent.py", "`agent` must be a section of keys or `recorded`."),
        ("cohort: a", "`agent` is missing."),
        (CLEAN + "model: gpt-5", "`model` must be `auto`, `recorded` or `live`."),
        (CLEAN + "timeout: -1", "`timeout`: it must be greater than 0."),
        (CLEAN + "gate: {trials: 50}", "Raise `max_trials` too."),
        (CLEAN + "folder: /", "`folder` is not a setting."),
        (CLEAN + "cohort: other", "line 4: `cohort` is given twice."),
        ("cohort: a\nagent:\n\tcommand: [a]", "Indent with spaces"),
        ("cohort: &a [*a]", "Use fewer aliases"),
        ("cohort: !!python/object/apply:os.getpid []", "line 1"),
        ("", "holds no settings"),
        (b"cohort: caf\xe9", "UTF-8"),
        pytest.param("#" * 2_000_000, "over 1 MiB", id="huge"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_file_and_the_remedy(tmp_path, content, message):
    with pytest.raises(UsageError) as raised:
        load(tmp_path, content)
    assert message in str(raised.value)
    assert "playhead.yaml" in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_missing_file_is_named():
    with pytest.raises(UsageError, match=r"Can't read playhead\.yaml"):
        load_experiment()
