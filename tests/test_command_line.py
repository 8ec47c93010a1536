from importlib.metadata import version

from tests.support.teams import prompt_team, scripted_case, write_team


def test_the_version_is_that_of_the_installed_package(dryline):
    ran = dryline("--version")

    assert (ran.code, ran.out) == (0, f"dryline {version('dryline')}\n")


def test_check_goes_on_past_a_team_with_a_mistake(dryline, openai, dispatcher, tmp_path):
    folders = [
        write_team(tmp_path / name, prompt_team(openai, dispatcher, id=name), {"a": scripted_case({"never": tool})})
        for name, tool in (("one", "cancl"), ("two", "bok"), ("three", "book"))
    ]

    ran = dryline("check", *folders)

    assert (ran.code, ran.out.count("No mistakes found")) == (2, 1)
    assert "one has no tool 'cancl'" in ran.err
    assert "two has no tool 'bok'" in ran.err


def test_a_list_that_is_too_short_is_refused_in_plain_words(run_cases):
    assert "checks[0].order: this needs at least 2 items" in run_cases({"a": scripted_case({"order": ["book"]})}).err


def test_serve_names_the_stored_teams_that_it_was_not_given(dryline, tmp_path, monkeypatch):
    monkeypatch.setattr("dryline.threads.wait_for", lambda work: None)
    dryline("push", write_team(tmp_path / "earlier", {"id": "earlier"}))

    ran = dryline("serve", write_team(tmp_path / "acme", {"id": "acme"}), "--port", "0")

    assert f"Also served, as last pushed to {tmp_path / 'home'}: earlier\n" in ran.out


def test_check_says_that_a_default_mock_stands_before_the_write_block(dryline, openai, dispatcher, tmp_path):
    team = prompt_team(openai, dispatcher, default_mocks=[{"tool": "book", "result": "booked"}])

    ran = dryline("check", write_team(tmp_path / "team", team, {"a": scripted_case({"says": "hi"})}))

    assert ran.out.count("blocked: unless a default mock matches") == 1
