"""Proxies, and the addresses that a stack cannot reach. No request here leaves loopback."""

import pytest

from dryline.aws.wiring import aws_deps
from dryline.errors import BadInput
from dryline.model.team import Team
from tests.fakes.server import FakeServer
from tests.support.stack_api import in_process


@pytest.fixture(autouse=True)
def _no_proxy_settings(monkeypatch):
    for name in ("no_proxy", "http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.mark.parametrize("setting", ["HTTP_PROXY", "ALL_PROXY"])
def test_loopback_goes_direct_and_the_rest_through_the_proxy(open_trial, dispatcher, monkeypatch, setting):
    urls = {"a": dispatcher.url, "b": dispatcher.url.replace("127.0.0.1", "localhost"), "c": "http://crm.example/c"}
    with FakeServer() as proxy:
        monkeypatch.setenv(setting, proxy.url)
        trial = open_trial(
            team={"tools": {"cancel": {}} | {name: {"kind": "read", "url": url} for name, url in urls.items()}}
        )
        for name in urls:
            trial.call(name)

    assert (len(dispatcher.requests), [seen.headers["host"] for seen in proxy.requests]) == (2, ["crm.example"])


@pytest.mark.parametrize("scheme", ["socks5", "socks4", "ftp"])
def test_a_proxy_that_cannot_be_used_is_explained(open_trial, dispatcher, sandbox, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", sandbox.url.replace("http://", f"{scheme}://me:hunter2@"))

    said = open_trial().call("find").json["error"]

    assert ("names a proxy that Dryline cannot use" in said, "hunter2" in said) == (True, False)


@pytest.fixture
def on_aws(stack, monkeypatch):
    """The API's dependencies as they are where no emulator is set. Its clients still lead to the emulator."""
    for service in ("dynamodb", "s3", "ssm", "scheduler"):
        assert "127.0.0.1" in stack.clients[service].meta.endpoint_url
    with monkeypatch.context() as changed:
        changed.delenv("AWS_ENDPOINT_URL")
        deps = aws_deps(stack.deployment.environment("ApiFunction"), stack.clients)
    return in_process(deps)


def test_a_stack_refuses_addresses_that_it_cannot_reach(on_aws, deps):
    hosts = ["localhost:8000", "127.0.0.1", "[::1]", "10.1.2.3", "192.168.0.9", "100.64.0.1", "crm.internal", "crm"]
    team = {
        "tools": {f"t{index}": {"sandbox_url": f"http://{host}/x"} for index, host in enumerate(hosts)},
        "dispatcher": {"url": "https://api.example.com"},
        "models": {"judge": {"name": "m", "base_url": "http://localhost:11434/v1"}},
        "default_mocks": [{"tool": "t0", "result": {"url": "http://localhost"}}],
        "id": "acme",
    }

    with pytest.raises(BadInput) as refused:
        on_aws.request("PUT", "/teams/acme", team)

    places = [line.partition(": a stack cannot reach")[0] for line in str(refused.value).splitlines()]
    assert sorted(places) == ["models.judge.base_url", *(f"tools.t{index}.sandbox_url" for index in range(len(hosts)))]
    assert in_process(deps).request("PUT", "/teams/acme", team)["value"]["id"] == "acme"


def test_an_address_or_key_that_was_stored_before_does_not_block_other_edits(on_aws, stack):
    stack.deps.teams.save(Team(id="acme", dispatcher={"url": "http://10.1.2.3?code=stored-by-the-release"}))

    version = on_aws.request("GET", "/teams/acme")["version"]

    assert on_aws.request("PATCH", "/teams/acme", {"region": "GB"}, version=version)["value"]["region"] == "GB"
