import json

from dryline_cli.sample import models
from dryline_cli.sample.models import next_message


def test_the_demo_passes_the_good_config_and_catches_the_broken_one(dryline):
    ran = dryline("demo")

    good, broken = ran.out.split("--config broken")
    assert ran.code == 0
    assert "11 cases: 11 pass" in good
    assert "gate: fail (3 cases failed)" in broken
    assert "the agent claimed \"You're booked" in broken
    assert "start must look like" in broken
    assert "production CRM  unchanged" in broken


def test_one_flag_swaps_in_a_real_model(dryline, openai, monkeypatch):
    def model(body):
        if "response_format" in body:
            return json.dumps(models.opinion(json.loads(body["messages"][-1]["content"])))
        return next_message(body["messages"])

    openai.models["gpt-5.2"] = model
    monkeypatch.setenv("OPENAI_BASE_URL", openai.base_url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-fictional")

    ran = dryline("demo", "--model", "gpt-5.2")

    assert ran.code == 0
    assert {seen.headers["authorization"] for seen in openai.requests} == {"Bearer sk-fictional"}


def test_the_demo_fails_when_its_configs_do_not_come_out_as_promised(dryline, openai, monkeypatch):
    openai.models["mute"] = lambda body: "Hm."
    monkeypatch.setenv("OPENAI_BASE_URL", openai.base_url)

    ran = dryline("demo", "--model", "mute")

    assert ran.code == 1
    assert "expected good to pass" in ran.out
