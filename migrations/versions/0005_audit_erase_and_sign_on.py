"""Audit, erase and sign on"""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

INDEX_NEW = "INSERT INTO study_search (rowid, search_text) VALUES (new.id, new.search_text);"
FORGET_OLD = (
    "INSERT INTO study_search (study_search, rowid, search_text) VALUES ('delete', old.id, old.search_text);"
)
REFUSAL = "'The audit log is only ever added to'"
SQLITE = [
    "CREATE VIRTUAL TABLE study_search USING fts5"
    "(search_text, content = studies, content_rowid = id, tokenize = 'trigram case_sensitive 1')",
    "INSERT INTO study_search (study_search) VALUES ('rebuild')",
    "CREATE INDEX study_search_disagreement ON series (disagreement, study_id)",
    f"CREATE TRIGGER study_added AFTER INSERT ON studies BEGIN {INDEX_NEW} END",
    f"CREATE TRIGGER study_refiled AFTER UPDATE OF search_text ON studies BEGIN {FORGET_OLD} {INDEX_NEW} END",
    f"CREATE TRIGGER study_deleted AFTER DELETE ON studies BEGIN {FORGET_OLD} END",
    f"CREATE TRIGGER no_change BEFORE UPDATE ON audit_entries BEGIN SELECT RAISE(ABORT, {REFUSAL}); END",
    f"CREATE TRIGGER no_deletion BEFORE DELETE ON audit_entries BEGIN SELECT RAISE(ABORT, {REFUSAL}); END",
]
POSTGRESQL = [
    "CREATE EXTENSION IF NOT EXISTS pg_trgm",
    "CREATE INDEX study_search ON studies USING gin (search_text gin_trgm_ops) WITH (fastupdate = off)",
    "CREATE INDEX study_search_latest ON studies (acquired_at DESC NULLS LAST, id DESC)",
    "CREATE INDEX study_search_disagreement ON series (disagreement DESC NULLS LAST, study_id DESC)",
    f"CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE {REFUSAL}; END $$",
    "CREATE TRIGGER no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_entries EXECUTE FUNCTION refuse()",
]


def upgrade() -> None:
    op.create_table(
        "erasures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("folder", sa.String(), nullable=False),
        sa.Column("only_pixels", sa.Boolean(), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_erasures")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_erasures_folder"), "erasures", ["folder"], unique=False)
    op.create_table(
        "sign_in_attempts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("name_code", sa.String(), nullable=False),
        sa.Column("address", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sign_in_attempts")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "audit_entries",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=True),
        sa.Column("address", sa.String(), nullable=False),
        sa.Column(
            "act",
            sa.Enum(
                "saw",
                "changed",
                "exported",
                "deleted",
                "signed_in",
                "refused",
                name="act",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("what", sa.String(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=True),
        sa.Column("patient_pk", sa.Integer(), nullable=True),
        sa.Column("patient_code", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_audit_entries_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit_entries")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_audit_entries_patient_code"), "audit_entries", ["patient_code"], unique=False)
    op.create_index(op.f("ix_audit_entries_study_id"), "audit_entries", ["study_id"], unique=False)
    op.create_index(
        op.f("ix_audit_entries_user_id_created_at"), "audit_entries", ["user_id", "created_at"], unique=False
    )
    op.add_column("credentials", sa.Column("active_at", sa.DateTime(), nullable=True))
    op.add_column(
        "series", sa.Column("lacks_some_lung", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("series", sa.Column("pixels_back_at", sa.DateTime(), nullable=True))
    op.add_column("series", sa.Column("pixels_dropped_at", sa.DateTime(), nullable=True))
    op.add_column(
        "site_key", sa.Column("has_stamped", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("users", sa.Column("oidc_identity", sa.String(), nullable=True))
    op.create_index(op.f("ix_users_oidc_identity"), "users", ["oidc_identity"], unique=True)
    op.drop_index("ix_studies_read_state")
    op.create_index("ix_studies_read_state_id", "studies", ["read_state", "id"])
    op.drop_index("ix_series_status")
    op.create_index("ix_series_status_study_id", "series", ["status", "study_id"])
    op.drop_column("users", "last_attempt_at")
    op.drop_column("users", "sign_in_attempts")

    op.execute(
        "UPDATE series SET lacks_some_lung = true "
        "WHERE CAST(limitations AS TEXT) LIKE '%The rest was not searched.%' "
        "OR CAST(limitations AS TEXT) LIKE '%Slices are missing,%'"
    )
    credentials = sa.table("credentials", sa.column("expires_at", sa.DateTime()))
    in_a_year = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=365)
    op.execute(credentials.update().filter_by(expires_at=None).values(expires_at=in_a_year))
    op.execute("CREATE INDEX study_search_order ON studies (substr(search_text, 1, 100), id)")
    for statement in SQLITE if op.get_bind().engine.name == "sqlite" else POSTGRESQL:
        op.execute(statement)
