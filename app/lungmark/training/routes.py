from typing import Annotated

from fastapi import APIRouter, Query

from lungmark.core.api import ADMINS_ONLY, CurrentCaller, Db, Id, Page, Paging, paged
from lungmark.core.database import find
from lungmark.training import policy, service
from lungmark.training.schemas import Policy, RunOut, RunRequest
from lungmark.training.tables import TrainingRun

api = APIRouter(tags=["Training"], dependencies=ADMINS_ONLY)


@api.post("/training-runs", status_code=202)
def start_run(db: Db, caller: CurrentCaller, request: RunRequest | None = None) -> RunOut:
    """Train on the studies and reads as they stand now. Too few marks gets 409, with what is missing."""
    return RunOut.model_validate(service.start_run(db, caller.id, request or RunRequest()))


@api.get("/training-runs")
def list_runs(db: Db, paging: Annotated[Paging, Query()]) -> Page[RunOut]:
    """Newest first."""
    return paged(RunOut, *service.list_runs(db, paging.limit, paging.offset))


@api.get("/training-runs/{run_id}")
def get_run(db: Db, run_id: Id) -> RunOut:
    return RunOut.model_validate(find(db, TrainingRun, run_id))


@api.post("/training-runs/{run_id}/cancellation")
def cancel_run(db: Db, run_id: Id) -> RunOut:
    return RunOut.model_validate(service.cancel_run(db, run_id))


@api.get("/training-policy")
def get_policy(db: Db) -> Policy:
    return policy.current(db)


@api.put("/training-policy")
def set_policy(db: Db, caller: CurrentCaller, chosen: Policy) -> Policy:
    """What may happen without an admin. At first, nothing does."""
    policy.choose(db, caller.id, chosen)
    return chosen
