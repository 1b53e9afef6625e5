"""What all tables share."""

import enum
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, ClassVar, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from lungmark.problems import NotFound

# Ids name jobs, links and a model's data, so SQLite must never give a deleted row's id to another.
LASTING_IDS = {"sqlite_autoincrement": True}


def now() -> datetime:
    return datetime.now(UTC)


class UtcDateTime(sa.TypeDecorator[datetime]):
    """SQLite forgets the time zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Table(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[object, sa.types.TypeEngine[Any]]] = {
        datetime: UtcDateTime(),
        float: sa.Double(),
        enum.StrEnum: sa.Enum(
            enum.StrEnum, native_enum=False, length=32, values_callable=lambda kind: [str(e) for e in kind]
        ),
    }


class Record(Table):
    """A table whose rows have a number of their own."""

    __abstract__ = True
    __table_args__: Any = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-2)
    created_at: Mapped[datetime] = mapped_column(default=now, sort_order=-1)


Row = TypeVar("Row", bound=Record)


def owned_by(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")


def find(db: Session, table: type[Row], row_id: int) -> Row:
    row = db.get(table, row_id)
    if row is None:
        raise NotFound(f"{table.__name__} {row_id} does not exist.")
    return row


def newest(db: Session, table: type[Row], *conditions: sa.ColumnElement[bool]) -> Row | None:
    return db.scalar(sa.select(table).where(*conditions).order_by(table.id.desc()).limit(1))


def lock(db: Session, table: type[Row], row_id: int) -> Row:
    """The row as it is now, held against other writers until the transaction ends.

    SQLite has no SELECT FOR UPDATE, but an UPDATE that changes nothing does the same on any database.
    """
    db.execute(sa.update(table).where(table.id == row_id).values(created_at=table.created_at))
    db.expire_all()
    return find(db, table, row_id)


def page_of(
    db: Session, query: sa.Select[Row], limit: int, offset: int, count_to: int | None = None
) -> tuple[Sequence[Row], int]:
    """Some rows of a query, and how many it has in all."""
    counted = query.with_only_columns(sa.true(), maintain_column_froms=True).order_by(None).limit(count_to)
    total = db.scalars(sa.select(sa.func.count()).select_from(counted.subquery())).one()
    return db.scalars(query.limit(limit).offset(offset)).all(), total


def is_sqlite(db: Session) -> bool:
    return db.connection().engine.name == "sqlite"


def take_turns(db: Session, subject: str) -> None:
    """Until the transaction ends, for what has no row to lock. In SQLite any write does that."""
    if is_sqlite(db):
        db.execute(sa.text("UPDATE alembic_version SET version_num = version_num WHERE false"))
    else:
        db.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtextextended(subject, 0))))


def shared_clock(db: Session) -> datetime:
    """A time on which all machines agree."""
    if is_sqlite(db):
        return now()
    return db.scalars(sa.select(sa.func.clock_timestamp(type_=sa.DateTime(timezone=True)))).one()
