"""Hamming's test runs. It publishes no schema, so this holds requests to the fields that its own CI client sends."""

from tests.fakes.server import FakeServer, Reply

AGENT = "hamming-agent"
NUMBER = "+16025550177"


class FakeHamming(FakeServer):
    """`cases` gives each case's lines. `fault(seen, carry_out)` stands between each request and its handling."""

    key = "fictional-hamming-key"

    def __init__(self, network):
        super().__init__(lambda seen: self.fault(seen, lambda: self._handle(seen)))
        self.fault = lambda seen, carry_out: carry_out()
        self.network = network
        self.cases = {}
        self.final_status = "COMPLETED"
        self.results = [{"status": "PASSED", "recordingUrl": "https://recordings.example/hamming.wav"}]
        self._runs = []

    @property
    def starts(self):
        return [seen for seen in self.requests if seen.method == "POST"]

    def _handle(self, seen):
        if seen.headers.get("authorization") != f"Bearer {self.key}":
            return Reply({"message": "Unauthorized"}, 401)
        match seen.method, seen.path.strip("/").split("/"):
            case "POST", ["test-runs", "test-inbound-agent"]:
                return self._start(seen.json)
            case "GET", ["test-runs", run, "status"]:
                state = self._runs[int(run)][1].state
                return {"status": {"queued": "QUEUED", "talking": "RUNNING", "over": self.final_status}[state]}
            case "GET", ["test-runs", run, "results"]:
                results = [{"id": "result", "testCaseId": self._runs[int(run)][0]} | each for each in self.results]
                return {"summary": {"id": run, "status": self.final_status}, "results": results}
        return Reply({"message": "Not found"}, 404)

    def _start(self, body):
        assert body.keys() <= {"agentId", "phoneNumbers", "testConfigurations", "samplingCount", "maxConcurrentCalls"}
        assert (body["agentId"], body.get("samplingCount", 1)) == (AGENT, 1)
        [number], [chosen] = body["phoneNumbers"], body["testConfigurations"]
        case = chosen["testCaseId"]
        if case not in self.cases:
            return {"testRunId": "none", "resultsUrl": self.url, "testCaseRuns": []}
        self._runs.append(run := (case, self.network.place(number, NUMBER, self.cases[case])))
        return {"testRunId": str(self._runs.index(run)), "resultsUrl": self.url, "testCaseRuns": [{"id": "1"}]}
