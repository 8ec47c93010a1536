"""The least that any tool could do: the workload's requests, with nothing checked or stored."""

import sys
from concurrent.futures import ThreadPoolExecutor

from benchmarks.peers.workload import AT_ONCE, PROMPT, Workload
from benchmarks.support.wire import Connection


def converse(port, turns):
    messages = [{"role": "system", "content": PROMPT}]
    with Connection(port) as connection:
        for model in ["caller", "agent"] * turns + ["judge"]:
            reply = connection.json("POST", "/v1/chat/completions", {"model": model, "messages": messages})
            messages.append(reply["choices"][0]["message"])


if __name__ == "__main__":
    workload = Workload()
    with ThreadPoolExecutor(AT_ONCE) as threads:
        list(threads.map(lambda _: converse(int(sys.argv[1]), workload.turns), range(workload.trials)))
