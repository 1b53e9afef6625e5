import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from lungmark.core import engines, jobs, schema
from lungmark.core.database import Table
from lungmark.core.site import Site
from lungmark.problems import Conflict


@pytest.mark.both_backends
@pytest.mark.filterwarnings("ignore:Skipped unsupported reflection of expression-based index")
def test_the_migrations_make_exactly_the_tables(site, tmp_path):
    jobs.upgrade(queue := engines.sqlite(tmp_path / "queue.sqlite"))
    of_the_queue = sa.inspect(queue).get_table_names()

    def is_ours(name, *_):
        return schema.is_declared(name) and name not in of_the_queue

    with site.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_ours})
        assert compare_metadata(context, Table.metadata) == []


@pytest.mark.both_backends
def test_data_from_a_newer_release_is_refused(site):
    with site.transaction() as db:
        db.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer"):
        Site(site.settings)


def test_an_upgrade_keeps_every_row(site, analysed, tmp_path):
    """The first schema is filled with as much of a site as it can hold."""
    engine = engines.sqlite(tmp_path / "first.sqlite")
    with engine.begin() as connection:
        command.upgrade(schema.alembic_config(connection), "0001")
    with engine.begin() as first, site.engine.connect() as current:
        rows = {}
        for table in Table.metadata.sorted_tables:
            if sa.inspect(first).has_table(table.name):
                names = [each["name"] for each in sa.inspect(first).get_columns(table.name)]
                query = sa.select(*(column for column in table.columns if column.name in names))
                rows[query] = current.execute(query).all()
                dropped = {name: 0 for name in names if name.endswith("attempts") and name not in table.c}
                columns = (sa.column(each.name, each.type) for each in query.selected_columns)
                shape = sa.table(table.name, *columns, *map(sa.column, dropped))
                for row in rows[query]:
                    first.execute(shape.insert().values(row._asdict() | dropped))
    schema.upgrade(engine)
    with engine.connect() as upgraded:
        assert {query: upgraded.execute(query).all() for query in rows} == rows
        assert upgraded.scalars(sa.text("SELECT opened FROM studies ORDER BY id")).all() == [True, False]
        assert upgraded.scalars(sa.text("SELECT scored_by FROM series")).all() == [1, 1]
