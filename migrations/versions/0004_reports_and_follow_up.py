"""Reports and follow-up"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "follow_ups",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("read_id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("category", sa.String(), nullable=True),
        sa.Column("recommendation", sa.String(), nullable=False),
        sa.Column("due_on", sa.Date(), nullable=False),
        sa.Column("overdue_on", sa.Date(), nullable=False),
        sa.Column("optional", sa.Boolean(), nullable=False),
        sa.Column("work_up", sa.Boolean(), nullable=False),
        sa.Column("closed_at", sa.DateTime(), nullable=True),
        sa.Column("closed_by_id", sa.Integer(), nullable=True),
        sa.Column("outcome", sa.String(), nullable=True),
        sa.Column("reason", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["closed_by_id"], ["users.id"], name=op.f("fk_follow_ups_closed_by_id")),
        sa.ForeignKeyConstraint(
            ["read_id"], ["reads.id"], name=op.f("fk_follow_ups_read_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_follow_ups_study_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_follow_ups")),
        sa.UniqueConstraint("read_id", name=op.f("uq_follow_ups_read_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_follow_ups_due_on"), "follow_ups", ["due_on"], unique=False)
    op.create_index(op.f("ix_follow_ups_study_id"), "follow_ups", ["study_id"], unique=False)
    op.create_table(
        "registrations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("prior_series_id", sa.Integer(), nullable=False),
        sa.Column(
            "stage",
            sa.Enum("waiting", "done", "failed", name="stage", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["prior_series_id"],
            ["series.id"],
            name=op.f("fk_registrations_prior_series_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["series_id"], ["series.id"], name=op.f("fk_registrations_series_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_registrations")),
        sa.UniqueConstraint(
            "series_id", "prior_series_id", name=op.f("uq_registrations_series_id_prior_series_id")
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "worksheets",
        sa.Column("read_id", sa.Integer(), nullable=False),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("on_priors", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["read_id"], ["reads.id"], name=op.f("fk_worksheets_read_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("read_id", name=op.f("pk_worksheets")),
    )
    op.add_column("reads", sa.Column("report", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("studies", sa.Column("late_prior", sa.Boolean(), server_default=sa.false(), nullable=False))
