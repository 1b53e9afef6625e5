"""Note who fetches and whose a received series is, and leave counting crashes to the queue"""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "fetches", sa.Column("user_id", sa.Integer(), sa.ForeignKey("users.id")), inline_references=True
    )
    op.add_column("arrivals", sa.Column("identity", sa.String()))
    # When their owners last signed in is not known, so tokens get their seven days from now.
    tokens = sa.table("credentials", sa.column("purpose"), sa.column("active_at", sa.DateTime()))
    moment = datetime.now(UTC).replace(tzinfo=None)
    op.execute(tokens.update().where(tokens.c.purpose == "token").values(active_at=moment))
    op.drop_column("deliveries", "unfinished")
    op.drop_column("fetches", "unfinished")
    for table in ("arrivals", "registrations", "series", "training_runs"):
        op.drop_column(table, "attempts")
