import pytest

from dryline.formats.folder import read_folder
from dryline.model.run import RunRequest
from dryline.runs.start import plan_run
from tests.support.teams import prompt_team, scripted_case, write_team


@pytest.fixture
def add_team(stack, openai, dispatcher, tmp_path):
    """Stores a team whose agent passes every case in one turn."""
    openai.models["agent"] = lambda body: "Hello there."

    def add(name="acme", cases=1, case=None, **changes):
        settings = prompt_team(openai, dispatcher, id=name, suites={"nightly": {}}) | changes
        written = {f"case-{n}": case or scripted_case({"says": "Hello"}) for n in range(cases)}
        folder = read_folder(write_team(tmp_path / name, settings, written))
        stack.deps.teams.save(folder.team)
        for each in folder.cases.values():
            stack.deps.teams.save_case(name, each)
        return folder.team

    return add


@pytest.fixture
def new_run(stack):
    """A stored run that nothing has started."""

    def create(team, **request):
        run, cases = plan_run(stack.deps, stack.deps.teams.bundle(team.id), RunRequest(**request))
        stack.deps.runs.create(run, cases)
        return run.id

    return create
