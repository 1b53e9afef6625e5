"""Exchange with the PACS"""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "arrivals",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("study_uid", sa.String(), nullable=False),
        sa.Column("series_uid", sa.String(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("is_prior", sa.Boolean(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("fault", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_arrivals")),
        sa.UniqueConstraint("study_uid", "series_uid", name=op.f("uq_arrivals_study_uid_series_uid")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "peers",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("authorization", sa.String(), nullable=True),
        sa.Column("signed_since", sa.DateTime(), nullable=True),
        sa.Column("unverified_since", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_peers")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "site_key",
        sa.Column("secret", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("secret", name=op.f("pk_site_key")),
    )
    op.create_table(
        "arrived_files",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("arrival_id", sa.Integer(), nullable=False),
        sa.Column("sop_uid", sa.String(), nullable=False),
        sa.Column("sha256", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["arrival_id"], ["arrivals.id"], name=op.f("fk_arrived_files_arrival_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_arrived_files")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_arrived_files_arrival_id"), "arrived_files", ["arrival_id"], unique=False)
    op.create_table(
        "identity_changes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column(
            "act",
            sa.Enum("merged", "split", "corrected", "declined", name="act", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("before_pk", sa.Integer(), nullable=False),
        sa.Column("after_pk", sa.Integer(), nullable=False),
        sa.Column("study_ids", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["after_pk"], ["patients.id"], name=op.f("fk_identity_changes_after_pk")),
        sa.ForeignKeyConstraint(["before_pk"], ["patients.id"], name=op.f("fk_identity_changes_before_pk")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_identity_changes_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_identity_changes")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "receiving_choices",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("receiving", sa.JSON(), nullable=False),
        sa.Column("listening_at", sa.DateTime(), nullable=True),
        sa.Column("fault", sa.String(), nullable=True),
        sa.Column("turned_away", sa.String(), nullable=True),
        sa.Column("turned_away_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_receiving_choices_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_receiving_choices")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "corrections",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("claimed_pk", sa.Integer(), nullable=False),
        sa.Column("files", sa.JSON(), nullable=False),
        sa.Column("accepted", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(
            ["claimed_pk"], ["patients.id"], name=op.f("fk_corrections_claimed_pk"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_corrections_study_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_corrections")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_corrections_study_id"), "corrections", ["study_id"], unique=False)
    op.create_table(
        "fetches",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("study_uid", sa.String(), nullable=True),
        sa.Column("prior_of_id", sa.Integer(), nullable=True),
        sa.Column("fetched_series", sa.JSON(), nullable=False),
        sa.Column("peer_id", sa.Integer(), nullable=False),
        sa.Column("patient_pk", sa.Integer(), nullable=True),
        sa.Column(
            "state",
            sa.Enum("waiting", "done", "failed", "cancelled", name="state", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("unfinished", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("fault", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["patient_pk"], ["patients.id"], name=op.f("fk_fetches_patient_pk"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["peer_id"], ["peers.id"], name=op.f("fk_fetches_peer_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["prior_of_id"], ["studies.id"], name=op.f("fk_fetches_prior_of_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_fetches")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_fetches_prior_of_id"), "fetches", ["prior_of_id"], unique=False)
    op.create_index(op.f("ix_fetches_state"), "fetches", ["state"], unique=False)
    op.create_index(op.f("ix_fetches_study_uid"), "fetches", ["study_uid"], unique=False)
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("read_id", sa.Integer(), nullable=True),
        sa.Column("series_id", sa.Integer(), nullable=True),
        sa.Column(
            "series_status",
            sa.Enum(
                "queued",
                "analysing",
                "analysed",
                "not_analysed",
                "failed",
                name="status",
                native_enum=False,
                length=32,
            ),
            nullable=True,
        ),
        sa.Column("stored", sa.JSON(), nullable=False),
        sa.Column("peer_id", sa.Integer(), nullable=False),
        sa.Column("patient_pk", sa.Integer(), nullable=True),
        sa.Column(
            "state",
            sa.Enum("waiting", "done", "failed", "cancelled", name="state", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("unfinished", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("fault", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["patient_pk"], ["patients.id"], name=op.f("fk_deliveries_patient_pk"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["peer_id"], ["peers.id"], name=op.f("fk_deliveries_peer_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["read_id"], ["reads.id"], name=op.f("fk_deliveries_read_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["series_id"], ["series.id"], name=op.f("fk_deliveries_series_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_deliveries_study_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_deliveries")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_deliveries_state"), "deliveries", ["state"], unique=False)
    op.create_index(op.f("ix_deliveries_study_id"), "deliveries", ["study_id"], unique=False)
    op.add_column(
        "patients",
        sa.Column("merged_into_pk", sa.Integer(), sa.ForeignKey("patients.id")),
        inline_references=True,
    )
    op.add_column("studies", sa.Column("is_prior", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column(
        "studies", sa.Column("sent_as_pk", sa.Integer(), sa.ForeignKey("patients.id")), inline_references=True
    )
    op.bulk_insert(sa.table("site_key", sa.column("secret")), [{"secret": secrets.token_hex(32)}])
