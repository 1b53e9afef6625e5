"""Alembic's entry point. `lungmark.core.schema` hands it an open connection."""

from typing import Literal

from alembic import context

from lungmark.core.database import UtcDateTime


def render_item(kind: str, item: object, _: object) -> str | Literal[False]:
    """A migration must not lean on the product's own types, which may change after it."""
    return "sa.DateTime()" if isinstance(item, UtcDateTime) else False


# Never in batch mode: it drops and remakes a table, and SQLite would delete every row that the table owns.
context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=context.config.attributes.get("metadata"),
    render_item=render_item,
    include_name=context.config.attributes["include_name"],
)
with context.begin_transaction():
    context.run_migrations()
