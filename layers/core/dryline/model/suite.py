"""Named selections of cases, and when they run."""

from typing import Annotated

from pydantic import Field

from dryline.model.audio_settings import AudioSettings
from dryline.model.base import InputModel, Name, Names, Text, TextList

MAX_REPEAT = 1_000
Cron = Annotated[Text, Field(pattern=r"^\S+( +\S+){5}$")]


class Criteria(InputModel):
    repeat: int | None = Field(
        None, ge=1, le=MAX_REPEAT, description="Exactly this many trials a case, in place of early stopping."
    )
    pass_rate: float | None = Field(
        None,
        gt=0,
        le=1,
        description="The share of a case's trials that must pass. Setting it turns early stopping off.",
    )
    max_cost: float | None = Field(
        None, gt=0, description="US dollars, generation included. The run stops there, at most one trial over."
    )
    unreported_cost: float | None = Field(
        None, ge=0, description="US dollars that `max_cost` counts for a conversation whose vendor reports no cost."
    )
    audio: AudioSettings | None = Field(None, description="For an `--audio` run. A case's own keys go on top.")


class Suite(Criteria):
    """The cases named, those tagged and those compiled from the recipes. With none of these, every case."""

    cases: Names = Field(default_factory=list)
    tags: TextList = Field(default_factory=list)
    recipes: Names = Field(
        default_factory=list, description="Ids, or the groups `core`, `common`, `advanced`, `own` and `all`."
    )


class Schedule(InputModel):
    suite: Name
    cron: Cron = Field(description="EventBridge's six fields, in the team's time zone.")
    config: Name | None = None
