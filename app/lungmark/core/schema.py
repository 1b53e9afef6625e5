"""Creating and upgrading the database."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from lungmark.core.assets import MIGRATIONS
from lungmark.core.database import take_turns
from lungmark.problems import Conflict


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection, "include_name": is_declared})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def is_declared(name: str | None, *_: object) -> bool:
    """The indexes for finding studies differ between the databases, so only migrations know them."""
    return not (name or "").startswith("study_search")


def upgrade(engine: sa.Engine) -> None:
    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # The driver would run each CREATE on its own, and a crash between two would leave half a schema.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            take_turns(sa.orm.Session(connection), "upgrade")
        try:
            command.upgrade(alembic_config(connection), "head")
        except CommandError as error:
            raise Conflict(f"A newer Lungmark wrote this data; upgrade to open it. ({error})") from error
