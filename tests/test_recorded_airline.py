"""Real conversations through `dryline run`, with the recorded agent and results played back over HTTP."""

import json

from tests.support.required import AIRLINE_WRITES, airline_sample, amount


def test_every_recorded_call_is_in_a_ledger_and_no_write_reaches_the_dispatcher(run_cases, openai, dispatcher):
    recorded = {f"c{number:03}": each["traj"] for number, each in enumerate(airline_sample(20))}
    calls = {
        name: [
            (c["function"]["name"], json.loads(c["function"]["arguments"]))
            for m in traj
            for c in m.get("tool_calls") or ()
        ]
        for name, traj in recorded.items()
    }
    # The caller's number tells the dispatcher which conversation it is in, and the prompt tells the model.
    phones = {name: f"+1602555{number:04}" for number, name in enumerate(recorded)}
    reads = {
        phones[name]: [m for m in traj if m["role"] == "tool" and m["name"] not in AIRLINE_WRITES]
        for name, traj in recorded.items()
    }

    def agent(body):
        moves = [m for m in recorded[body["messages"][0]["content"].split()[0]] if m["role"] == "assistant"]
        made = sum(m["role"] == "assistant" for m in body["messages"])
        return moves[made] if made < len(moves) else ""

    def play_result(seen):
        result = reads[seen.headers["x-dryline-calling-from"]].pop(0)
        assert seen.path == f"/tools/{result['name']}"
        return result["content"]

    openai.models["agent"], dispatcher.behaviour = agent, play_result
    names = {tool for made in calls.values() for tool, _ in made}
    cases = {
        name: {
            "caller": {"script": [m["content"] for m in traj if m["role"] == "user"]},
            "context": {"calling_from": phones[name], "variables": {"conversation": name}},
            "checks": [{"writes": []}],
        }
        for name, traj in recorded.items()
    }

    ran = run_cases(
        cases,
        *("--repeat", "1"),
        tools={name: {} if name in AIRLINE_WRITES else {"kind": "read"} for name in sorted(names)},
        configs={
            "live": {
                "platform": "prompt",
                "prompt": "{{conversation}}",
                "model": {"name": "agent", "base_url": openai.base_url},
            }
        },
    )

    ledgers = {case["id"]: case["trials"][0]["calls"] for case in ran.json["cases"]}
    entries = [entry for ledger in ledgers.values() for entry in ledger]
    tried_to_write = {name for name, made in calls.items() if AIRLINE_WRITES & {tool for tool, _ in made}}
    assert {case["id"] for case in ran.json["cases"] if "writes: [] (an extra" in str(case["failed"])} == tried_to_write
    assert {name: [(entry["tool"], entry["args"]) for entry in ledger] for name, ledger in ledgers.items()} == calls
    total, writes = amount((108, 21), in_ci=(1164, 250))
    assert len(entries) == total
    assert [entry["source"] for entry in entries if entry["tool"] in AIRLINE_WRITES] == ["blocked"] * writes
    assert len(dispatcher.requests) == total - writes
    assert not {seen.path.split("/")[-1] for seen in dispatcher.requests} & AIRLINE_WRITES
