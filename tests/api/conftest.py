import httpx
import pytest

from dryline.local.home import local_deps
from dryline.store.keys import Keys
from dryline_cli.serving import serving
from tests.support.stack_api import StackApi
from tests.support.teams import prompt_team, scripted_case

ADMIN = "the-first-admin-key"


class Api:
    """A served store with the teams acme and other, and a client for each kind of key."""

    def __init__(self, deps, url):
        self.deps, self.url = deps, url
        self._clients = []
        self.admin = self.client(ADMIN)

    def client(self, secret):
        headers = {"authorization": f"Bearer {secret}"} if secret else {}
        self._clients.append(httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60))
        return self._clients[-1]

    def secret(self, role, team="acme"):
        return Keys(self.deps.records).create(f"a {role}", role, None if role == "admin" else team, 1)[1]

    def holder(self, role, team="acme"):
        return self.client(self.secret(role, team))

    @property
    def remote(self):
        return StackApi(self.url, ADMIN)

    def read(self, path):
        return self.admin.get(path).raise_for_status().json()

    def change_team(self, **changes):
        version = self.read("/teams/acme")["version"]
        reply = self.admin.patch("/teams/acme", json=changes, params={"version": version})
        assert reply.status_code == 200, reply.text

    def edit_case(self, case, **changes):
        stored = self.read(f"/teams/acme/cases/{case}")
        self.admin.put(
            f"/teams/acme/cases/{case}", json=stored["value"] | changes, params={"version": stored["version"]}
        ).raise_for_status()


@pytest.fixture
def empty_api(tmp_path, monkeypatch):
    monkeypatch.setenv("DRYLINE_API_KEY", ADMIN)
    environ = {"DRYLINE_API_KEY": ADMIN, "DISPATCH_TOKEN": "the-dispatch-token"}
    deps = local_deps(tmp_path / "served", environ)
    with serving(deps) as url:
        environ["DRYLINE_PUBLIC_URL"] = url
        made = Api(deps, url)
        yield made
        for client in made._clients:
            client.close()


@pytest.fixture
def api(empty_api, openai, dispatcher):
    openai.models["agent"] = lambda body: "Hello."
    for team in ("acme", "other"):
        empty_api.admin.put(f"/teams/{team}", json=prompt_team(openai, dispatcher, id=team)).raise_for_status()
        empty_api.admin.put(f"/teams/{team}/cases/a", json=scripted_case({"never": "cancel"})).raise_for_status()
    return empty_api
