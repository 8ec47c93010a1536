"""A fictional company of any size: its team folder, its recorded calls, and the models and dispatcher behind it."""

import json
from dataclasses import dataclass

from benchmarks.support.processes import write_team

_PROMPT = "Answer the phone. Always book the job that the caller names."
_WORDS = ["the", "visit", "is", "on", "Monday", "and", "a", "technician", "will", "call", "before", "arriving", "today"]


@dataclass(frozen=True)
class Size:
    cases: int
    tools: int
    knowledge_rows: int
    calls: int
    """To be judged, ten to a case."""
    pinned: int
    turns: int
    """Of its longest recorded call."""


SIZES = {
    "Small": Size(cases=10, tools=5, knowledge_rows=10, calls=10, pinned=1, turns=8),
    "Large": Size(cases=9_000, tools=120, knowledge_rows=1_000, calls=10_000, pinned=200, turns=100),
}


def tools(size):
    names = ["findCustomer", "bookAppointment", "cancelAppointment", *(f"getReport{n}" for n in range(size.tools - 3))]
    parameters = {"type": "object", "properties": {"job": {"type": "integer"}, "note": {"type": "string"}}}
    return {name: {"description": f"Runs {name} in the office's system.", "parameters": parameters} for name in names}


def vapi_export(size):
    functions = [
        {"type": "function", "function": {"name": name} | tool, "server": {"url": "https://api.example.com/tools"}}
        for name, tool in tools(size).items()
    ]
    messages = [{"role": "system", "content": "Answer the phone. " * 10 * size.tools}]
    return {
        "name": "Desk",
        "model": {"provider": "openai", "model": "gpt-5.2", "messages": messages, "tools": functions},
    }


def case(number):
    checks = [
        {"succeeded": "findCustomer"},
        {"never": "cancelAppointment"},
        {"order": ["findCustomer", "bookAppointment"]},
        {"writes": [{"tool": "bookAppointment", "args": {"job": number}}]},
        {"says": "$89"},
    ]
    mocks = [{"tool": "bookAppointment", "result": {"status": "booked"}}]
    return {"title": f"Job {number}", "caller": {"script": [f"Book job {number}"]}, "mocks": mocks, "checks": checks}


def knowledge(size):
    rows = range(size.knowledge_rows)
    files = {
        "fees.csv": ["Service,Fee", *(f"Repair of part {n},${89 + n}" for n in rows)],
        "service-area.csv": ["ZIP,Served", *(f"{85000 + n},yes" for n in rows)],
        "facts.md": ["# Facts", *(f"- Van {n} carries spare filters." for n in rows)],
    }
    return {name: "\n".join(lines) for name, lines in files.items()}


def write_company(folder, url, size):
    def model(name):
        return {"name": name, "base_url": f"{url}/v1"}

    team = {
        "dispatcher": {"url": f"{url}/tools"},
        # No case has a rubric. With no key, `doctor` does not examine the judge.
        "models": {role: model(role) for role in ("caller", "generator")}
        | {"judge": model("judge") | {"api_key": "${NO_JUDGE_IN_THIS_BENCHMARK}"}},
        "default_config": "live",
        "configs": {
            "live": {"platform": "prompt", "model": model("agent"), "prompt": _PROMPT},
            "broken": {"from": "live", "prompt": "Be brief. Answer the phone. Book nothing. Give the fee. Be kind."},
        },
        "tools": {
            name: tool | {"kind": "write" if "Appoint" in name else "read"} for name, tool in tools(size).items()
        },
    }
    write_team(folder, team, {f"case-{number}": case(number) for number in range(size.cases)})
    (folder / "knowledge").mkdir()
    for name, text in knowledge(size).items():
        (folder / "knowledge" / name).write_text(text)
    return folder


def _call(name, args):
    return {"id": f"call-{name}", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}


def conversation(random, job, turns=8):
    """A 6 KB prompt, and a tool call in all but the last two turns. One in twenty books the wrong job."""

    def words(many):
        return " ".join(random.choices(_WORDS, k=many))

    messages = [{"role": "system", "content": words(1_100)}]
    for turn in range(turns):
        messages.append({"role": "user", "content": words(20)})
        if turn < turns - 2:
            args = {"job": job if random.random() > 0.05 else -1, "note": words(5)}
            call = _call("bookAppointment" if turn == turns - 3 else "findCustomer", args) | {"id": f"c{turn}"}
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": f"c{turn}", "content": json.dumps({"found": words(110)})})
        messages.append({"role": "assistant", "content": words(60) + " The fee is $89." * (turn == turns - 1)})
    return messages


def recorded_calls(random, how_many):
    return ({"case": f"case-{n // 10}", "call": conversation(random, n // 10)} for n in range(how_many))


def be_the_company(path, body):
    """The dispatcher, a generator made of rules, and an agent that books every twentieth job wrongly."""
    if path.startswith("/tools"):
        return "dispatcher", {"customer": "C-7"}
    request = json.loads(body)
    last = request["messages"][-1]
    if request["model"] == "generator":
        from tests.generate.author import author  # Here, in the stub's process, it adds to nobody's peak memory.

        message = {"content": author()(request)}
    elif last["role"] == "user" and "Book nothing" not in request["messages"][0]["content"]:
        job = int(last["content"].split()[-1])
        booking = _call("bookAppointment", {"job": -1 if job % 20 == 1 else job})
        message = {"tool_calls": [_call("findCustomer", {}), booking]}
    else:
        message = {"content": "The fee is $89."}
    return request["model"], {"choices": [{"message": message}]}
