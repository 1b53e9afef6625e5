from contextlib import ExitStack

import pytest

from tests.servers import Installation


@pytest.fixture
def installation(tmp_path):
    """`installation(name, **variables)` is another site, or another machine of the same."""

    def make(name, command=None, **variables):
        (tmp_path / name).mkdir()
        made = stack.enter_context(Installation(tmp_path / name, command))
        made.environment |= variables
        return made

    with ExitStack() as stack:
        yield make
