import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from lungmark.core import database, schema
from lungmark.core.database import Table
from lungmark.core.site import Site
from lungmark.problems import Conflict


def test_the_migrations_make_exactly_the_tables():
    engine = sa.create_engine("sqlite://")
    schema.upgrade(engine)
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []


def test_data_from_a_newer_release_is_refused(site):
    with site.transaction() as db:
        db.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer"):
        Site(site.settings)


def test_an_upgrade_keeps_every_row(site, analysed, tmp_path):
    """The first schema is filled with as much of a site as it can hold."""
    engine = database.connect(tmp_path / "first.sqlite")
    with engine.begin() as connection:
        command.upgrade(schema.alembic_config(connection), "0001")
    with engine.begin() as first, site.engine.connect() as current:
        rows = {}
        for table in Table.metadata.sorted_tables:
            if sa.inspect(first).has_table(table.name):
                names = [each["name"] for each in sa.inspect(first).get_columns(table.name)]
                query = sa.select(*(column for column in table.columns if column.name in names))
                rows[query] = current.execute(query).all()
                for row in rows[query]:
                    shape = sa.table(table.name, *(sa.column(c.name, c.type) for c in query.selected_columns))
                    first.execute(shape.insert().values(row._asdict()))
    schema.upgrade(engine)
    with engine.connect() as upgraded:
        assert {query: upgraded.execute(query).all() for query in rows} == rows
        assert upgraded.scalars(sa.text("SELECT opened FROM studies ORDER BY id")).all() == [True, False]
        assert upgraded.scalars(sa.text("SELECT scored_by FROM series")).all() == [1, 1]
