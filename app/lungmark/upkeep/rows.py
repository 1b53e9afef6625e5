"""Copying every row, and the jobs that wait, from one database to another of either kind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

import lungmark.training.tables  # noqa: F401  The inventory brings all other tables.
from lungmark.audit.service import AuditEntry
from lungmark.core import jobs
from lungmark.core.database import Table, now
from lungmark.progress import Progress
from lungmark.upkeep import inventory  # noqa: F401

_BATCH = 1000
_CLOCKS_MAY_DIFFER_BY = timedelta(minutes=1)


def copy_rows(
    source: sa.Engine, target: sa.Engine, progress: Progress, on_snapshot: Callable[[], None] = lambda: None
) -> None:
    """As they were at one moment, and in one transaction. What the target had is replaced."""
    tables, began = [each for each in Table.metadata.sorted_tables if each.name != "heartbeats"], now()
    with Session(target) as db, db.begin():
        with _snapshot(source) as snapshot:
            on_snapshot()
            for table in reversed(tables):
                if table is not AuditEntry.__table__:
                    db.execute(table.delete())
            for done, table in enumerate(tables):
                progress("Copying the database", done, len(tables))
                _copy_table(snapshot, db.connection(), table)
        # Some of these were done by the time of the snapshot, but a job that runs again changes nothing.
        for waiting in jobs.unfinished_since(source, began - _CLOCKS_MAY_DIFFER_BY):
            waiting.enqueue_again(db)


@contextmanager
def _snapshot(engine: sa.Engine) -> Iterator[sa.Connection]:
    with engine.connect() as connection:
        is_sqlite = engine.name == "sqlite"
        connection.exec_driver_sql(
            "BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        )
        # The moment is that of the first read.
        connection.exec_driver_sql("SELECT * FROM alembic_version").all()
        yield connection


def _copy_table(source: sa.Connection, target: sa.Connection, table: sa.Table) -> None:
    # A row may refer to a later one of its own table.
    inward = [key.parent for key in table.foreign_keys if key.column.table is table]
    query = table.select().order_by(*table.primary_key).execution_options(yield_per=_BATCH)
    for batch in source.execute(query).mappings().partitions():
        rows = [{name: _storable(value) for name, value in row.items()} for row in batch]
        target.execute(table.insert(), [row | {column.name: None for column in inward} for row in rows])
    for column in inward:
        for row_id, other_id in source.execute(sa.select(table.c.id, column).where(column.is_not(None))):
            target.execute(table.update().filter_by(id=row_id).values({column: other_id}))
    if "id" in table.c:
        _carry_last_id(source, target, table.name)


def _storable(value: Any) -> Any:
    return value.replace("\0", "") if type(value) is str else value


def _carry_last_id(source: sa.Connection, target: sa.Connection, table: str) -> None:
    """Or a deleted row's id, which links and the audit log still name, would be given to another."""
    asking = {
        "sqlite": "SELECT seq FROM sqlite_sequence WHERE name = :table",
        "postgresql": "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))",
    }
    setting = {
        "sqlite": [
            "DELETE FROM sqlite_sequence WHERE name = :table",
            "INSERT INTO sqlite_sequence VALUES (:table, :last)",
        ],
        "postgresql": ["SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)"],
    }
    if last := source.scalar(sa.text(asking[source.engine.name]), {"table": table}):
        for statement in setting[target.engine.name]:
            target.execute(sa.text(statement), {"table": table, "last": last})
