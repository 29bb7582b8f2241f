"""The pages, in real Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from playhead.otlp.encode import encode
from playhead.server import embedded
from playhead.session.reviews import Investigation, Note, Question
from tests.support.otlp import agent_span, bearer, http, one_session, post, tool_span
from tests.support.processes import playhead

pytestmark = pytest.mark.slow

DB = ".playhead/playhead.db"
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
RUBRIC = [Question(name="verdict", kind="categorical", choices=["good", "bad"]), Question(name="why", kind="text")]


@pytest.fixture
def new_page():
    """Each page is another person's browser. A console error or a dialog fails the test."""
    complaints = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def open_page(url):
            page = browser.new_page()
            page.set_default_timeout(15_000)
            page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
            page.on("pageerror", lambda error: complaints.append(error))
            page.on("dialog", lambda dialog: complaints.append(dialog.message))
            page.goto(url)
            return page

        yield open_page
    assert complaints == []


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_from_the_first_span_to_a_cohort(new_page):
    with embedded(DB) as server:
        page = new_page(f"{server.url}/sessions")
        expect(page.get_by_text(f"OTEL_EXPORTER_OTLP_ENDPOINT={server.url}")).to_be_visible()
        post(server.url, one_session(1, result="a rare word"))
        post(server.url, one_session(2))
        expect(page.get_by_role("link", name="Refund it.")).to_have_count(2, timeout=10_000)
        page.reload()
        page.get_by_label("Search").fill("rare")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Refund it.")).to_have_count(1)
        page.get_by_label("Select all").check()
        page.get_by_label("Cohort name").fill("rare")
        press(page, "Add to cohort")
        expect(page.get_by_role("heading", name="rare@1")).to_be_visible()
        page.get_by_role("link", name="Refund it.").click()
        page.get_by_role("link", name="Timeline").click()
        expect(page.locator("main svg")).to_have_count(2)


def test_a_comparison_filters_to_its_regressions(plain, new_page):
    plain().run("--html", "report.html", override={"model": "small"}, exits=1)
    with embedded(DB) as server:
        for url in (f"{server.url}/runs/latest", Path("report.html").absolute().as_uri()):
            page = new_page(url)
            expect(page.get_by_role("heading", name="Regressed")).to_be_visible()
            expect(page.locator(".case:visible")).to_have_count(2)
            page.get_by_role("link", name="1 worse").click()
            expect(page.locator(".case:visible")).to_have_count(1)
            page.keyboard.press("j")
            page.keyboard.press("Enter")
            expect(page.get_by_text("First divergence")).to_be_visible()
            expect(page.locator(".added .blocked")).to_be_visible()


def test_the_playground_keeps_scratch_runs_apart(plain, puppet, new_page, monkeypatch):
    (session,) = plain([["Refund A-5"]]).sessions()
    for name, value in puppet.env.items():
        monkeypatch.setenv(name, value)
    with embedded(DB) as server:
        page = new_page(f"{server.url}/sessions/{session['id']}/playground")
        page.get_by_label("Model").fill("small")
        press(page, "Run")
        expect(page.locator(".added .blocked")).to_be_visible()
        assert server.store.runs.list() == []
        press(page, "Save it")
        expect(page.get_by_role("heading", name="Cases")).to_be_visible()
        assert len(server.store.runs.list()) == 1


def test_a_blind_review_with_two_accounts(new_page):
    tokens = {name: playhead("tokens", "create", name, "--scope", "write").stdout.strip() for name in ("one", "two")}
    with embedded(DB) as server:
        post(server.url, one_session(), headers=bearer(tokens["one"]))
        blind = Investigation(name="blind", rubric=RUBRIC, blind=True, reviewers=2)
        server.store.reviews.create(blind, server.store.sessions.ids())
        for name, token in tokens.items():
            page = new_page(f"{server.url}/review/blind")
            page.get_by_label("Your token").fill(token)
            press(page, "Sign in")
            press(page, "Start reviewing")
            page.get_by_text("Refund it.").dblclick(position={"x": 25, "y": 18})
            page.get_by_label("Note").fill(f"private to {name}")
            press(page, "Pin note")
            expect(page.get_by_text("private to")).to_have_count(1)
            page.get_by_label("good").check()
            page.get_by_label("why").fill(f"thought by {name}")
            press(page, "Save and next")
            expect(page.get_by_text("Nothing is left")).to_be_visible()
            expect(page.get_by_text("thought by")).to_have_count(1)
        press(page, "Close")
        expect(page.get_by_text("thought by")).to_have_count(2)
        labels, notes = server.store.reviews.export("blind")
        assert {(label.reviewer, label.by) for label in labels} == {("one", "person"), ("two", "person")}
        assert {(note.pointer, note.quote) for note in notes} == {("/turns/0/input", "Refund")}

        cookie = {"Cookie": f"playhead={tokens['one']}"}
        forged = http.request("POST", f"{server.url}/review/blind", fields={"phase": "open"}, headers=cookie)
        assert (forged.status, server.store.reviews.get("blind").phase) == (403, "closed")


def test_markup_shows_as_text_on_every_page(new_page):
    root, tool = agent_span(), tool_span(result=MARKUP, arguments={MARKUP: MARKUP})
    root.name = tool.name = tool.attributes["tool.name"] = root.attributes["input.value"] = tool.status_message = MARKUP
    tool.failed, root.resource = True, {"service.name": MARKUP}
    with embedded(DB) as server:
        post(server.url, encode([root, tool]))
        (session,) = server.store.sessions.ids()
        server.store.cohorts.create("all", [session])
        server.store.reviews.create(Investigation(name="r", rubric=RUBRIC, description=MARKUP), [session])
        server.store.reviews.add_note("r", Note(session_id=session, reviewer="one", by="person", text=MARKUP))
        playhead("replay", session, "--html", "report.html", exits=None)
        own = [f"sessions/{session}{view}" for view in ("", "?view=timeline", "?view=spans", "/playground")]
        paths = [
            "",
            "sessions",
            *own,
            "cohorts/all",
            "runs/latest",
            f"runs/latest/cases/{session}",
            "review",
            f"review/r/{session}",
        ]
        page = new_page(Path("report.html").absolute().as_uri())
        for url in [page.url, *(f"{server.url}/{path}" for path in paths)]:
            response = page.goto(url)
            assert "<img src=x" in page.locator("main").text_content(), url
            assert page.locator("main img, main script").count() == 0
            assert "default-src 'none'" in response.headers.get("content-security-policy", page.content())
