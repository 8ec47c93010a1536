import pytest

from dryline.formats.folder import read_folder
from tests.fakes.server import FakeServer, Reply
from tests.pin import calls
from tests.support.teams import write_team


@pytest.mark.parametrize(
    ("config", "path", "recorded"),
    [
        ({"platform": "vapi", "assistant_id": "a1"}, "/call/call-1", calls.vapi_call()),
        (
            {"platform": "elevenlabs", "agent_id": "a1"},
            "/v1/convai/conversations/conv_1",
            calls.elevenlabs_conversation(),
        ),
    ],
)
def test_a_call_is_fetched_by_its_id_even_if_its_agent_is_gone(config, path, recorded, dryline, monkeypatch, tmp_path):
    folder = write_team(tmp_path / "team", {"id": "acme", "configs": {"live": config}})
    call_id = path.split("/")[-1]

    with FakeServer(lambda seen: recorded if seen.path == path else Reply({"message": "Not found"}, 404)) as vendor:
        monkeypatch.setenv(f"{config['platform'].upper()}_BASE_URL", vendor.url)
        monkeypatch.setenv(f"{config['platform'].upper()}_API_KEY", "fictional-key")
        ran = dryline("pin", folder, "--call", call_id, "--call", "absent")

    [case] = read_folder(folder).cases.values()
    assert (case.id, case.origin.call, case.replay[0].tool) == (call_id, call_id, "find")
    assert "not checked against the config" in ran.out
    assert (ran.code, "absent" in ran.err) == (2, True)
    assert {seen.method for seen in vendor.requests} == {"GET"}
