"""Note who fetches and whose a received series is, and leave counting crashes to the queue"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "fetches", sa.Column("user_id", sa.Integer(), sa.ForeignKey("users.id")), inline_references=True
    )
    op.add_column("arrivals", sa.Column("identity", sa.String()))
    op.drop_column("deliveries", "unfinished")
    op.drop_column("fetches", "unfinished")
    for table in ("arrivals", "registrations", "series", "training_runs"):
        op.drop_column(table, "attempts")
