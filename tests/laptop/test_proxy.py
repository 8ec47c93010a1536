"""`--remote` on a machine with proxy settings."""

import os

import pytest

from tests.fakes.server import DeadServer, FakeServer


@pytest.fixture(autouse=True)
def _no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize(("name", "scheme"), [("HTTP_PROXY", "http"), ("all_proxy", "http"), ("ALL_PROXY", "socks5")])
def test_loopback_goes_direct(name, scheme, host, dryline, empty_api, monkeypatch):
    with FakeServer() as proxy:
        monkeypatch.setenv(name, proxy.url.replace("http", scheme))

        ran = dryline("keys", "--remote", empty_api.url.replace("127.0.0.1", host))

    assert (ran.code, proxy.requests) == (0, [])


@pytest.mark.parametrize("setting", ["socks5://me:hunter2@{}", "socks4://me:hunter2@{}", "http://me:hunter2@{}x"])
def test_a_proxy_that_cannot_be_used_is_explained(setting, dryline, monkeypatch):
    monkeypatch.setenv("DRYLINE_API_KEY", "key")
    with DeadServer() as proxy:
        monkeypatch.setenv("ALL_PROXY", setting.format(proxy.url.removeprefix("http://")))

        ran = dryline("keys", "--remote", "https://stack.invalid")

    assert (ran.code, "ALL_PROXY" in ran.err, "hunter2" in ran.err) == (2, True, False)
