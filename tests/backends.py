"""A pytest plugin that chooses where a test's site keeps its data, through the environment alone.

A test marked `both_backends` runs on SQLite and files, and again on PostgreSQL and S3. With `--hospital`,
every other test that has a `site` runs on those instead.
"""

import os

import pytest

LOCAL, HOSPITAL = "sqlite-and-files", "postgresql-and-s3"


def pytest_addoption(parser):
    parser.addoption("--hospital", action="store_true", help="Run the API tests on PostgreSQL and S3.")
    parser.addoption("--faults", type=int, default=0, help="At least so many; by default one of each kind.")
    parser.addoption("--built-at", default="b2cc7bc", help="The commit whose site must still open.")
    parser.addoption("--fault-seed", type=int, default=1)
    parser.addoption("--fuzz", type=int, default=3, help="Requests that Schemathesis makes of each route.")


def pytest_configure(config):
    config.addinivalue_line("markers", "both_backends: run on PostgreSQL and S3 too")
    config.addinivalue_line("markers", "local_only: it reaches into SQLite or the folder of blobs")
    # A developer's own settings must never lead a test to their site.
    for name in [name for name in os.environ if name.upper().startswith("LUNGMARK_")]:
        del os.environ[name]
    os.environ.update(LUNGMARK_OTHER_HOSTS="testserver", LUNGMARK_MIN_FREE_GB="0")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_backends"):
        metafunc.parametrize("backend", [LOCAL, HOSPITAL], indirect=True)
    elif metafunc.config.getoption("hospital") and "site" in metafunc.fixturenames:
        is_local = metafunc.definition.get_closest_marker("local_only")
        metafunc.parametrize("backend", [LOCAL if is_local else HOSPITAL], indirect=True)


@pytest.fixture(autouse=True)
def backend(request):
    chosen = getattr(request, "param", LOCAL)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (request.getfixturevalue("new_hospital")() if chosen == HOSPITAL else {}).items():
            patch.setenv(name, value)
        yield chosen


@pytest.fixture(scope="session")
def services():
    from tests.services import INITDB, WEED, Postgres, Seaweed

    if not (INITDB and WEED):
        pytest.skip("PostgreSQL and SeaweedFS are not both installed")
    with Postgres() as postgres, Seaweed() as seaweed:
        yield postgres, seaweed


@pytest.fixture
def new_hospital(services):
    """Each call gives the settings of an empty database and an empty store."""
    postgres, seaweed = services
    return lambda: postgres.new_site() | seaweed.new_site()
