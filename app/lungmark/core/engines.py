"""Connecting to SQLite or PostgreSQL, so that what is committed has reached the disk."""

import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from lungmark.problems import Invalid

# Parameters are patient data, and would otherwise be quoted in errors.
_SHARED = {"hide_parameters": True}


def sqlite(path: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(path))
    engine = sa.create_engine(url, pool_size=16, max_overflow=-1, connect_args={"timeout": 60}, **_SHARED)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"
        )

    return engine


def postgresql(address: str) -> sa.Engine:
    """Without the TCP settings, a machine that loses power would keep its locks for hours."""
    url = sa.make_url(address).set(drivername="postgresql+psycopg")
    options = "-c synchronous_commit=on -c tcp_keepalives_idle=20 -c tcp_user_timeout=60000"
    engine = sa.create_engine(
        url,
        pool_size=16,
        max_overflow=48,
        pool_pre_ping=True,
        pool_use_lifo=True,
        connect_args={
            "connect_timeout": 5,
            "options": options,
            "keepalives_idle": 20,
            "tcp_user_timeout": 60000,
        },
        **_SHARED,
    )
    try:
        with engine.connect() as connection:
            shown = {
                name: connection.scalar(sa.text(f"SHOW {name}")) for name in ("fsync", "server_encoding")
            }
    except sa.exc.OperationalError as error:
        raise Invalid(f"LUNGMARK_DATABASE_URL: {str(error.orig).splitlines()[0]}") from error
    if shown != {"fsync": "on", "server_encoding": "UTF8"}:
        raise Invalid(f"LUNGMARK_DATABASE_URL: the database needs fsync on and UTF8, and has {shown}.")
    return engine


def empty_log(engine: sa.Engine) -> None:
    """SQLite's log of recent writes still has deleted rows. It is left for now if a long read needs it."""
    if engine.name == "sqlite":
        with closing(sqlite3.connect(str(engine.url.database), timeout=0.2)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
