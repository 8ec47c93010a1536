"""A call's recording: on a stack, on the Trial screen and in the HTML report."""

import httpx
import pytest
from playwright.sync_api import expect

import dryline
from dryline.local.host import hosting
from dryline.platforms import aloud
from dryline.reports.report import Report
from dryline.store import recordings
from dryline.web.pages import trial as trial_screen
from tests.api.conftest import ADMIN, empty_api  # noqa: F401
from tests.pages.test_browser import chromium, page  # noqa: F401
from tests.stack.conftest import add_team  # noqa: F401
from tests.stack.test_triggers import published
from tests.support.teams import scripted_case
from tests.support.template import functions

CASE = scripted_case({"never": "book"}, script=["One.", "Two."])


def test_a_stack_holds_the_call_and_its_recording_expires_with_the_trial(stack, add_team, agent, speech, monkeypatch):  # noqa: F811
    monkeypatch.setattr(aloud, "_MOST_LATE_FRAMES", 1)  # The whole emulated stack shares a process with the call.
    agent.moves["One."] = [lambda call: call.use("cancel"), "I cannot."]
    gateway = {"t": lambda event, deps: stack.invoke("DispatchFunction", event)}
    with hosting(stack.deps, gateway) as url:
        for function in functions():
            stack.deps_of(function).environ.update(DRYLINE_PUBLIC_URL=url)
        add_team(
            case=scripted_case({"attempted": "cancel"}, script=["One."]),
            configs={"live": agent.config},
            models=speech.models,
        )

        stack.wait_for(run := stack.invoke("TriggerFunction", published(team="acme"))["run"])

    report = Report.from_store(stack.deps, stack.deps.runs.result(run))
    trial = report.cases[0].trials[0]
    assert (report.gate, len(report.recording(trial.id))) == ("pass", 44 + trial.audio.recorded_ms * 32), str(report)
    stack.deps.records.table._clock = lambda: trial.started_at + 91 * 86_400
    with pytest.raises(dryline.errors.NotFound):
        report.recording_part(trial.id, 0)


@pytest.mark.parametrize("where", ["screen", "report"])
def test_a_browser_plays_it_and_jumps_to_a_turn(where, page, empty_api, team_for, monkeypatch, tmp_path):  # noqa: F811
    for module in (recordings, trial_screen):  # So that a short call has several parts.
        monkeypatch.setattr(module, "PART_MS", 1000)
    folder, complaints = team_for({"a": CASE}), []
    empty_api.admin.put("/teams/acme", json={"tools": {"book": {}}}).raise_for_status()
    report = dryline.Client(empty_api.url).run(folder, audio=True, repeat=1)
    [trial] = report.cases[0].trials
    if where == "report":
        dryline.write_reports(report, html=tmp_path / "out.html")
        page.goto((tmp_path / "out.html").as_uri())
        page.get_by_text("Trial 1", exact=True).click()
    else:
        page.goto(f"{empty_api.url}/teams/acme/runs/{report.run}/trials/{trial.id}")
        page.get_by_label("Your key").fill(ADMIN)
        page.keyboard.press("Enter")
        source = f"{empty_api.url}{page.locator('audio').get_attribute('src')}"
        whole = report.recording(trial.id)
        assert page.request.get(source).body() == whole
        assert page.request.get(source, headers={"range": "bytes=40000-40099"}).body() == whole[40000:40100]
        assert httpx.get(source).status_code == 401
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))

    expect(page.locator("audio")).to_have_js_property("readyState", 4)
    page.locator("audio").evaluate(
        "audio => audio.addEventListener('seeked', () => audio.dataset.from = audio.currentTime)"
    )
    page.get_by_role("button", name="Play from").nth(3).click()

    second_line = [each for each in trial.audio.sounds if each.role == "caller"][1]
    assert float(page.locator("audio[data-from]").get_attribute("data-from")) == pytest.approx(
        second_line.start_ms / 1000 - 0.2, abs=0.15
    )
    assert page.locator("audio").evaluate("audio => audio.duration") == pytest.approx(trial.seconds, abs=0.05)
    assert (page.locator(".lanes rect").count(), complaints) == (5, [])
