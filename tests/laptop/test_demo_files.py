from dryline_cli.sample.server import TEAM, sample_company


def test_the_demo_saves_an_edited_file_before_it_writes_its_own(deps, tmp_path, capsys):
    with sample_company(deps, tmp_path) as sample:
        (sample.team / "prompts/good.md").write_text("My own prompt.")

    with sample_company(deps, tmp_path):
        [saved] = tmp_path.glob("saved-*")

    assert [file.read_text() for file in saved.rglob("*.*")] == ["My own prompt."]
    assert (sample.team / "prompts/good.md").read_bytes() == (TEAM / "prompts/good.md").read_bytes()
    assert str(saved) in capsys.readouterr().err
