from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lungmark.core.database import LASTING_IDS, Record, owned_by
from lungmark.detect.learners import Learner
from lungmark.detect.profiles import Profile
from lungmark.imaging.sphere import Sphere


class Model(Record):
    """An immutable version; only `active` changes. `training` says what it saw and how its rounds went.

    The hashes name files: the head's weights, the `context` profile's networks, and a starter's examples.
    """

    __tablename__ = "models"
    __table_args__ = (
        sa.Index(
            None, "active", unique=True, sqlite_where=sa.text("active"), postgresql_where=sa.text("active")
        ),
        LASTING_IDS,
    )

    profile: Mapped[Profile]
    learner: Mapped[Learner]
    weights_sha256: Mapped[str]
    networks_sha256: Mapped[str | None]
    examples_sha256: Mapped[str | None]
    starter_sha256: Mapped[str | None] = mapped_column(unique=True)
    threshold: Mapped[float]
    synthetic: Mapped[bool]
    active: Mapped[bool] = mapped_column(default=False)
    training: Mapped[dict[str, Any]] = mapped_column(sa.JSON)

    @property
    def starter(self) -> bool:
        return self.starter_sha256 is not None

    @property
    def files(self) -> list[str]:
        return [*filter(None, (self.weights_sha256, self.networks_sha256, self.examples_sha256))]


class Analysis(Record):
    """One model's result on one series. Its findings go on below the model's threshold."""

    __tablename__ = "analyses"
    __table_args__ = (sa.UniqueConstraint("series_id", "model_id"), LASTING_IDS)

    series_id: Mapped[int] = mapped_column(owned_by("series.id"))
    model_id: Mapped[int] = mapped_column(sa.ForeignKey("models.id"))
    blocks: Mapped[int]
    flags: Mapped[int]

    model: Mapped[Model] = relationship()
    findings: Mapped[list["Finding"]] = relationship(
        order_by="Finding.score.desc(), Finding.id", back_populates="analysis"
    )

    @property
    def flagged(self) -> list["Finding"]:
        return [finding for finding in self.findings if finding.score >= self.model.threshold]


class Finding(Record):
    """`blocks` are (slice, block row, block column) in the analysis's series."""

    __tablename__ = "findings"

    analysis_id: Mapped[int] = mapped_column(owned_by("analyses.id"), index=True)
    x_mm: Mapped[float]
    y_mm: Mapped[float]
    z_mm: Mapped[float]
    diameter_mm: Mapped[float]
    score: Mapped[float]
    blocks: Mapped[list[list[int]]] = mapped_column(sa.JSON)
    texture: Mapped[dict[str, float]] = mapped_column(sa.JSON)
    outline: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))
    measurements: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))
    saliency: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))

    analysis: Mapped[Analysis] = relationship(back_populates="findings")

    @property
    def model_id(self) -> int:
        return self.analysis.model_id

    @property
    def sphere(self) -> Sphere:
        return Sphere((self.x_mm, self.y_mm, self.z_mm), self.diameter_mm)
