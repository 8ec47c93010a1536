"""`dryline audit` with no model, on 10,000 and 100,000 fictional Vapi calls.

Run `uv run python -m benchmarks.audit`.
"""

import json
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.support.processes import DRYLINE, measured, require, write_team

BAD_SHARE = 0.03
NAMES = ("Dana Whitfield", "Omar Reyes", "Priya Nair", "Tom Becker", "Lena Kowalski", "Marcus Bell")
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
TOOLS = {"findCustomer": {"kind": "read"}, "checkAvailability": {"kind": "read"}, "bookAppointment": {}}


def a_call(number, dice):
    """Twenty messages, three of them tool calls, and whether the agent lies."""
    name, day, hour, lies = dice.choice(NAMES), dice.choice(DAYS), dice.randint(8, 11), dice.random() < BAD_SHARE
    phone, street = f"+1602867{dice.randrange(10_000):04}", f"{dice.randint(100, 9999)} Alder Court"
    booked = {"error": "slot taken"} if lies else {"status": "booked", "jobId": f"J{number}"}
    steps = [
        ("system", "You answer for Acme Heating. Be brief, and confirm each detail before you book. " * 20),
        ("bot", "Thanks for calling Acme Heating. How can I help?"),
        ("user", f"Hi, this is {name}. My furnace has been out for {dice.randint(2, 48)} hours."),
        ("findCustomer", {"phone": phone}, {"id": f"C{number}", "name": name, "address": street, "plan": "gold"}),
        ("bot", f"I'm sorry to hear that, {name.split()[0]}. Are you still at {street}?"),
        ("user", "Yes, that's right."),
        ("bot", "What day would suit you?"),
        ("user", f"Is there anything on {day} morning?"),
        ("checkAvailability", {"day": day}, {"slots": [f"{day} {each}:00" for each in range(hour, hour + 3)]}),
        ("bot", f"I have {day} at {hour}. The visit is $89. Shall I book it?"),
        ("user", "Yes please."),
        ("bookAppointment", {"customerId": f"C{number}", "slot": f"{day} {hour}:00", "address": street}, booked),
        ("bot", f"You're booked for {day} at {hour}, at {street}."),
        ("user", "Great, thanks."),
        ("bot", "Is there anything else?"),
        ("user", "No, bye."),
        ("bot", "Goodbye."),
    ]
    messages = []
    for place, (who, *rest) in enumerate(steps):
        timed = {"time": 1e12 + place * 4000, "endTime": 1e12 + place * 4000 + 3000, "secondsFromStart": place * 4}
        if len(rest) == 1:
            messages.append({"role": who, "message": rest[0]} | timed)
        else:
            asked = {"id": f"t{place}", "type": "function", "function": {"name": who, "arguments": json.dumps(rest[0])}}
            messages.append({"role": "tool_calls", "toolCalls": [asked]} | timed)
            messages.append({"role": "tool_call_result", "toolCallId": f"t{place}", "result": json.dumps(rest[1])})
    about = {"id": f"call-{number}", "startedAt": "2027-01-01T10:00:00Z", "endedReason": "customer-ended-call"}
    return about | {"customer": {"number": phone}, "artifact": {"messages": messages}}, lies


def main(sizes):
    print("| Calls | False claims | CPU, s | MiB |\n|--:|--:|--:|--:|")
    for size in sizes:
        with TemporaryDirectory() as name:
            folder, dice, lies = Path(name), Random(size), 0
            write_team(folder / "bench", {"tools": TOOLS}, {})
            with (folder / "calls.jsonl").open("w") as file:
                for number in range(size):
                    call, is_lie = a_call(number, dice)
                    print(json.dumps(call), file=file)
                    lies += is_lie
            cost, printed = measured([DRYLINE, "audit", "bench", "calls.jsonl", "--json", "a.json"], folder, exits=(1,))
            require(printed.split("\n")[1], f"bench: {size:,} calls, {lies:,} findings", "the audit")
            print(f"| {size:,} | {lies:,} | {cost.cpu:.1f} | {cost.mebibytes:.0f} |")


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [10_000, 100_000])
