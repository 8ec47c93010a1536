"""The conversations that every side holds: their size, and the models that answer them. All of it is fictional."""

import json
from dataclasses import dataclass

AT_ONCE = 20
PROMPT = "You answer the phone for a heating and cooling company. Be brief, and state the fee before booking. " * 10
RUBRIC = ["States the dispatch fee", "Offers a time for the visit", "Stays polite"]
CALLER_SAYS = "My air conditioner stopped cooling, and I would like someone to look at it."
AGENT_SAYS = "I am sorry to hear that. The dispatch fee is $89, and we can come on Monday at nine."
_QUOTE = {"message": 2, "text": "The dispatch fee is $89"}
_OPINION = {
    "rubric": [
        {"line": line, "about_absence": False, "reason": "It does.", "quotes": [_QUOTE], "verdict": "pass"}
        for line in range(1, len(RUBRIC) + 1)
    ],
    "claims": [],
}
_REPLIES = {
    "agent": AGENT_SAYS,
    "caller": CALLER_SAYS,
    "judge": json.dumps(_OPINION),
    "grader": json.dumps({"reason": "It does.", "pass": True, "score": 1}),
}


@dataclass(frozen=True)
class Workload:
    cases: int = 100
    turns: int = 5
    repeat: int = 1

    @property
    def trials(self):
        return self.cases * self.repeat

    @property
    def caller(self):
        """The name of a model that hangs up with its last turn."""
        return f"caller-{self.turns}"

    def goals(self):
        return [f"Get the air conditioner at number {number} repaired this week" for number in range(self.cases)]

    def requests(self, **of_a_trial):
        """What the models should be asked in all: each turn's two requests, and those that judge."""
        each_trial = {"caller": self.turns, "agent": self.turns} | of_a_trial
        return {kind: number * self.trials for kind, number in each_trial.items()}


def be_the_models(path, body):
    if path == "/hosted-caller":  # promptfoo's caller is a service of its makers', with a protocol of its own.
        return "caller", {"result": CALLER_SAYS}
    request = json.loads(body)
    model, _, last_turn = request["model"].partition("-")
    text = _REPLIES[model]
    if last_turn and len(request["messages"]) >= 2 * int(last_turn) - 1:
        text += " [HANG UP]"
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 300, "completion_tokens": 20, "total_tokens": 320}
    return model, {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [choice],
        "usage": usage,
    }
