from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from lungmark.core.api import Input, Output
from lungmark.detect.figures import Differences, Evaluation
from lungmark.detect.learners import Learner
from lungmark.detect.profiles import Profile
from lungmark.detect.verdicts import Verdict


class ComparisonOut(Output):
    """A model against the one that was active, on the same held-out patients."""

    id: int
    created_at: datetime
    run_id: int
    active_id: int
    synthetic: bool = Field(description="The patients were synthetic.")
    verdict: Verdict
    reason: str
    candidate: Evaluation | None
    active: Evaluation | None
    differences: Differences | None


class ModelOut(Output):
    id: int
    created_at: datetime
    active: bool
    starter: bool = Field(description="Shipped with Lungmark, and not trained at this site.")
    profile: Profile
    learner: Learner
    threshold: float
    synthetic: bool = Field(description="Trained on synthetic studies, and so never used on real ones.")
    training: dict[str, Any] = Field(description="Its data, settings, seed, code version and rounds.")
    comparison: ComparisonOut | None = Field(description="The latest.")
    obstacle: str | None = Field(description="Why promoting it takes an override, if it does.")


class PromotionRequest(Input):
    override: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)] | None = Field(
        None, description='Your reason, unless the verdict is "better" or "no worse".'
    )


class RollbackRequest(Input):
    model_id: int | None = Field(
        None, description="Only if this is the active one, which makes a retry safe."
    )


class PromotionOut(Output):
    id: int
    created_at: datetime
    model_id: int
    replaced_id: int
    user_id: int | None = Field(description="Null if it was automatic.")
    comparison_id: int | None
    override: str | None
    rolled_back_at: datetime | None
    rolled_back_by: int | None
