"""Compare and promote models"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "policy_choices",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("policy", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_policy_choices_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_policy_choices")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "comparisons",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("active_id", sa.Integer(), nullable=False),
        sa.Column("synthetic", sa.Boolean(), nullable=False),
        sa.Column(
            "verdict",
            sa.Enum(
                "better",
                "no_worse",
                "worse",
                "too_little_evidence",
                name="verdict",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("candidate", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("active", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("differences", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(["active_id"], ["models.id"], name=op.f("fk_comparisons_active_id")),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("fk_comparisons_model_id")),
        sa.ForeignKeyConstraint(["run_id"], ["training_runs.id"], name=op.f("fk_comparisons_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_comparisons")),
        sa.UniqueConstraint("run_id", name=op.f("uq_comparisons_run_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_comparisons_model_id"), "comparisons", ["model_id"])
    op.create_table(
        "promotions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("replaced_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=True),
        sa.Column("comparison_id", sa.Integer(), nullable=True),
        sa.Column("override", sa.String(), nullable=True),
        sa.Column("rolled_back_at", sa.DateTime(), nullable=True),
        sa.Column("rolled_back_by", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["comparison_id"], ["comparisons.id"], name=op.f("fk_promotions_comparison_id")
        ),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("fk_promotions_model_id")),
        sa.ForeignKeyConstraint(["replaced_id"], ["models.id"], name=op.f("fk_promotions_replaced_id")),
        sa.ForeignKeyConstraint(["rolled_back_by"], ["users.id"], name=op.f("fk_promotions_rolled_back_by")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_promotions_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_promotions")),
        sqlite_autoincrement=True,
    )
    op.drop_column("models", "evaluation")
    op.add_column("series", sa.Column("stale", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("series", sa.Column("disagreement", sa.Double(), nullable=True))
    op.add_column("series", sa.Column("scored_by", sa.Integer(), nullable=True))
    op.execute(
        "UPDATE series SET scored_by = (SELECT model_id FROM analyses JOIN models ON models.id = model_id "
        "WHERE series_id = series.id ORDER BY active DESC, analyses.id DESC LIMIT 1)"
    )
    op.create_index(op.f("ix_series_stale"), "series", ["stale"])
    op.add_column("studies", sa.Column("opened", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.execute("UPDATE studies SET opened = true WHERE id IN (SELECT study_id FROM reads)")
    op.add_column(
        "training_runs", sa.Column("fine_tune", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("training_runs", sa.Column("studies", sa.JSON(), server_default="{}", nullable=False))
