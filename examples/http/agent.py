"""The receptionist of Northwind Heating & Cooling, a fictional company, as a service of its own."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

NORTHWIND = "http://127.0.0.1:8710"
PROMPT = "You book repairs for Northwind. State the fee first. Say that a visit is booked only if the tool says so."
ARGUMENTS = {
    "findCustomer": [],
    "checkZipCode": ["zip"],
    "getFeeInfo": [],
    "getAvailability": ["zip"],
    "bookAppointment": ["name", "address", "zip", "start"],
}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object", "required": required}}}
    for name, required in ARGUMENTS.items()
]
client, conversations = httpx.Client(), {}


def take_turn(turn):
    system = {"role": "system", "content": turn["context"].get("prompt", PROMPT)}
    messages = conversations.setdefault(turn["conversation"], [system])
    messages.append(turn["messages"][-1])
    while True:
        request = {"model": "sample-rules", "messages": messages, "tools": TOOLS}
        messages.append(client.post(f"{NORTHWIND}/v1/chat/completions", json=request).json()["choices"][0]["message"])
        if not (calls := messages[-1].get("tool_calls")):
            return {"text": messages[-1]["content"]}
        for call in calls:
            # In a test, every tool call goes to `tools_url`. That is all that keeps it from production.
            result = client.post(
                f"{turn['tools_url']}/{call['function']['name']}", content=call["function"]["arguments"]
            )
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result.text})


class Turn(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = take_turn(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


class Server(ThreadingHTTPServer):
    request_queue_size = 100  # Many conversations start at once.


if __name__ == "__main__":
    Server(("127.0.0.1", 8711), Turn).serve_forever()
