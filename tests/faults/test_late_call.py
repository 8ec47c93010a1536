"""A spoken call that Vapi makes after the request for it was given up."""

from dryline.platforms import cleanup
from tests.fakes.server import HangUp
from tests.faults.paths import PATHS
from tests.faults.weather import Weather
from tests.faults.world import SOUND, World
from tests.support.teams import write_team


def test_it_is_swept_although_its_squad_has_gone(dryline, tmp_path, monkeypatch):
    late = []

    def too_slow(seen, carry_out):
        if (seen.method, seen.path) == ("POST", "/call"):
            late.append(carry_out)
            raise HangUp
        return carry_out()

    with World(tmp_path, Weather(0, 20)) as world:
        world.team["configs"] = {"live": PATHS["vapi-audio"].add_to(world)}
        for name, value in world.environ.items():
            monkeypatch.setenv(name, value)
        world.vendor.fault, theirs = too_slow, world.vendor_objects
        team = write_team(tmp_path / "team", world.team, {"books": SOUND["books"]})
        tunnel = ("--public-url", f"http://127.0.0.1:{world.port}", "--port", world.port)
        assert dryline("run", team, "--audio", "--repeat", 1, *tunnel).code == 3
        late[0]()
        monkeypatch.setattr(cleanup, "SECONDS_TO_APPEAR", 0)

        assert (dryline("sweep").code, world.vendor_objects) == (0, theirs)
