from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from lungmark.core.api import MAX_ID, Input, Output
from lungmark.detect.learners import Learner
from lungmark.detect.profiles import Profile
from lungmark.training.selection import Selection
from lungmark.training.tables import RunStatus


class RunRequest(Input):
    profile: Profile = Profile.CONTEXT
    learner: Learner | None = Field(
        None, description="PL-Tri-training, or HD-PAN if no read is signed as complete."
    )
    seed: int = Field(0, ge=0, le=MAX_ID)
    fine_tune: bool = Field(
        False, description="Also adapt a context network. It reads pixels, and takes minutes."
    )
    studies: Selection = Selection()

    @model_validator(mode="after")
    def _has_networks_to_tune(self) -> Self:
        if self.fine_tune and self.profile is Profile.PAPER:
            raise ValueError("the paper profile has no context network to fine-tune")
        return self


class Policy(Input):
    auto_promote: bool = Field(False, description='Promote a new model that is "better" or "no worse".')
    retrain_every: int | None = Field(
        None, ge=1, le=MAX_ID, description="Start a run after so many signed reads."
    )
    run: RunRequest = Field(RunRequest(), description="What those runs ask for.")


class RunOut(Output):
    id: int
    created_at: datetime
    finished_at: datetime | None
    profile: Profile
    learner: Learner
    learner_reason: str = Field(description="Why it is this learner.")
    seed: int
    fine_tune: bool
    studies: Selection
    synthetic: bool
    status: RunStatus
    progress: float = Field(description="From 0 to 1.")
    message: str = Field(description="What the run is doing, or how it ended.")
    model_id: int | None = Field(description="What it made, or was given to compare.")
