import pytest

from dryline.formats.folder import read_folders
from dryline.local.home import local_deps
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
    take_up(deps, read_folders(folders))
    with serving(deps) as url, Site(deps, url) as made:
        yield made


@pytest.fixture
def editor(site):
    return site.signed_in("editor")
