"""Talking to a config by hand, behind the write block."""

import time

from pydantic import Field

from dryline.errors import NotFound, suggestion
from dryline.model import limits
from dryline.model.base import InputModel, Name, Record, Text
from dryline.model.case import Case
from dryline.model.run import RunRequest
from dryline.operations.base import Context, operation
from dryline.operations.overlay import TeamOverlay
from dryline.operations.runs import RunHeading
from dryline.runs import start
from dryline.store.chats import Chats, ChatTurn

_BY_HAND = "by-hand"
_SECONDS_TO_WAIT = 15


class StartChat(TeamOverlay):
    reads = ("cases",)

    config: Name | None = None
    case: Name | None = Field(None, description="The case whose recordings, mocks and context apply.")


class TypedLine(InputModel):
    number: int = Field(ge=0, le=limits.TURNS, description="Of the line, from 1. With 0, only the greeting is awaited.")
    text: Text = Field("", max_length=10_000, description="Nothing hangs up.")


@operation("POST /teams/{team}/chats", role="editor", status=202)
def start_chat(ctx: Context, team: str, request: StartChat) -> RunHeading:
    """Start a conversation. It is a run of one trial, which no list shows."""
    bundle = request.bundle(ctx, team)
    if request.case and request.case not in bundle.cases:
        raise NotFound(f"{team} has no case '{request.case}'. {suggestion(request.case, bundle.cases)}")
    situation = (
        bundle.cases[request.case].model_dump(include={"replay", "mocks", "context"}, exclude_defaults=True)
        if request.case
        else {}
    )
    case = Case(
        id=_BY_HAND,
        caller={"script": ["(typed by hand)"]},
        max_turns=limits.TURNS,
        checks=[{"avoids": "broken_arguments"}],
        **situation,
    )
    asked = RunRequest(config=request.config, cases=[_BY_HAND], repeat=1)
    return RunHeading.of(
        start.start_run(ctx.deps, bundle.with_cases([case]), asked, None, ctx.public_url, purpose="chat")
    )


class Heard(Record):
    turn: ChatTurn | None = Field(description="None if the agent is still at it: send the same again.")


@operation("PUT /teams/{team}/chats/{run}", role="editor")
def say_in_chat(ctx: Context, team: str, run: str, said: TypedLine) -> Heard:
    """Say a line, and wait for what the agent does."""
    deps, chats = ctx.deps, Chats(ctx.deps.records, run)
    if deps.runs.of_team(team, run).purpose != "chat":
        raise NotFound(f"there is no chat '{run}'")
    if said.number:
        chats.say(said.number, said.text.strip())
    give_up_at, pause = deps.clock() + _SECONDS_TO_WAIT, 0.005
    while (turn := chats.turn(said.number)) is None and deps.clock() < give_up_at:
        if deps.runs.get(run).finished_at is not None and chats.turn(said.number) is None:
            return Heard(turn=ChatTurn(number=said.number, lines=[], ended=deps.runs.stopped(run) or "the call ended"))
        time.sleep(pause := min(pause * 1.2, 0.25))
    return Heard(turn=turn)
