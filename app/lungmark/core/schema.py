"""Creating and upgrading the database."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from lungmark.core.assets import MIGRATIONS
from lungmark.problems import Conflict


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(engine: sa.Engine) -> None:
    with engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        # The driver would run each CREATE on its own, and a crash between two would leave half a schema.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        try:
            command.upgrade(alembic_config(connection), "head")
        except CommandError as error:
            raise Conflict(f"A newer Lungmark wrote this data; upgrade to open it. ({error})") from error
