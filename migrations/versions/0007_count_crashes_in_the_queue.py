"""Count crashes in the queue"""

from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for table in ("arrivals", "registrations", "series"):
        op.drop_column(table, "attempts")
