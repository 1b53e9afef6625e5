from typing import Annotated

from fastapi import APIRouter, Query, Request, Response, UploadFile
from sqlalchemy.orm import Session

from lungmark.analysis import service as analyses
from lungmark.core.api import ADMINS_ONLY, CurrentCaller, CurrentSite, Db, Id, Page, Paging, attachment, paged
from lungmark.core.database import find
from lungmark.core.pages import render
from lungmark.detect.model_file import MAX_BYTES
from lungmark.training import model_files, promotion, service
from lungmark.training.model_schemas import ModelOut, PromotionOut, PromotionRequest, RollbackRequest
from lungmark.training.schemas import RunOut

api = APIRouter(tags=["Models"])
pages = APIRouter()


@api.get("/models")
def list_models(db: Db, paging: Annotated[Paging, Query()]) -> Page[ModelOut]:
    """The active one, and then newest first."""
    models, total = analyses.list_models(db, paging.limit, paging.offset)
    return Page(items=[_described(db, model) for model in models], total=total)


@api.get("/models/{model_id}")
def get_model(db: Db, model_id: Id) -> ModelOut:
    return _described(db, find(db, analyses.Model, model_id))


@api.post("/models/{model_id}/comparisons", status_code=202, dependencies=ADMINS_ONLY)
def compare_model(db: Db, caller: CurrentCaller, model_id: Id) -> RunOut:
    """Compare it with the active model, on the held-out patients as they have been read by now."""
    return RunOut.model_validate(service.start_comparison(db, caller.id, model_id))


@api.post("/models/{model_id}/promotion", dependencies=ADMINS_ONLY)
def promote_model(
    db: Db, caller: CurrentCaller, model_id: Id, request: PromotionRequest | None = None
) -> PromotionOut:
    """Use this model from now on, on every worker. Studies that no one has opened are scored again."""
    override = request.override if request else None
    return PromotionOut.model_validate(promotion.promote(db, caller.id, model_id, override))


@api.post("/rollback", dependencies=ADMINS_ONLY)
def roll_back(db: Db, caller: CurrentCaller, request: RollbackRequest | None = None) -> PromotionOut:
    """Take back the latest promotion that stands. Each call goes one further back."""
    return PromotionOut.model_validate(
        promotion.roll_back(db, caller.id, request.model_id if request else None)
    )


@api.get("/promotions")
def list_promotions(db: Db, paging: Annotated[Paging, Query()]) -> Page[PromotionOut]:
    """Newest first."""
    return paged(PromotionOut, *promotion.list_promotions(db, paging.limit, paging.offset))


@api.get("/models/{model_id}/file", response_class=Response, dependencies=ADMINS_ONLY)
def export_model(site: CurrentSite, db: Db, model_id: Id) -> Response:
    """Weights and counts, with no patient data and no code."""
    data = model_files.export_model(site.blobs, find(db, analyses.Model, model_id))
    return attachment(data, f"lungmark-model-{model_id}.safetensors")


@api.post("/models", status_code=201, max_body_size=MAX_BYTES, dependencies=ADMINS_ONLY)
def import_model(site: CurrentSite, db: Db, file: UploadFile) -> ModelOut:
    """An exported model. Compare it, and then promote it."""
    return _described(db, model_files.import_model(db, site.blobs, file.file.read()))


@pages.get("/models")
def models_page(request: Request) -> Response:
    return render(request, "models.html")


def _described(db: Session, model: analyses.Model) -> ModelOut:
    comparison = promotion.latest_comparison(db, model.id)
    computed = {
        "comparison": comparison,
        "obstacle": None if model.active else promotion.obstacle(db, comparison),
    }
    stored = {name: getattr(model, name) for name in ModelOut.model_fields if name not in computed}
    return ModelOut.model_validate(stored | computed)
