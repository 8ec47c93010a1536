import pytest

from dryline_cli.local import local_deps, open_folders
from dryline_cli.serving import serving, take_up
from tests.pages.visitor import ADMIN, Site
from tests.support.teams import prompt_team, scripted_case, write_team


@pytest.fixture
def site(tmp_path, openai, dispatcher):
    """The teams acme and other, each with a case called a."""
    openai.models["agent"] = lambda body: "Hello."
    deps = local_deps(tmp_path / "served", {"DRYLINE_API_KEY": ADMIN})
    cases = {"a": scripted_case({"never": "cancel"}, title="First")}
    folders = [
        write_team(tmp_path / each, prompt_team(openai, dispatcher, id=each), cases) for each in ("acme", "other")
    ]
    take_up(deps, open_folders(deps, folders))
    with serving(deps) as url, Site(deps, url) as made:
        yield made


@pytest.fixture
def editor(site):
    return site.signed_in("editor")
