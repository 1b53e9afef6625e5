"""Telling what will pass, such as a database that restarts or a full disk, from a fault in the work."""

import errno
import sqlite3

from sqlalchemy import exc

from lungmark.problems import Unavailable

_SQLITE_OUTAGES = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
)
# PostgreSQL's classes: connection, deadlock, resources, shutdown, input and output.
_POSTGRES_OUTAGES = ("08", "40", "53", "57", "58")


def as_outage(error: BaseException) -> Unavailable | None:
    if isinstance(error, Unavailable):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable("The server's disk is full. Try again when there is room.")
    if isinstance(error, exc.TimeoutError) or (isinstance(error, exc.DBAPIError) and _is_passing(error)):
        return Unavailable("The database does not answer, or its disk is full. Try again in a moment.")
    return None


def is_outage(error: BaseException) -> bool:
    return as_outage(error) is not None


def _is_passing(error: exc.DBAPIError) -> bool:
    if isinstance(error.orig, sqlite3.OperationalError):
        return error.orig.sqlite_errorcode & 0xFF in _SQLITE_OUTAGES
    if state := getattr(error.orig, "sqlstate", None):
        return str(state).startswith(_POSTGRES_OUTAGES) or error.connection_invalidated
    return isinstance(error, exc.OperationalError) or error.connection_invalidated
