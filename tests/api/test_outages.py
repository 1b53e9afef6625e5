import errno
from unittest.mock import Mock

import pytest

from lungmark.core import jobs
from lungmark.problems import Unavailable
from lungmark.worker import HANDLERS
from tests.servers import upload

OUTAGES = [Unavailable("The store does not answer."), OSError(errno.ENOSPC, "No space left on device")]


@pytest.mark.parametrize("outage", OUTAGES, ids=["store", "disk"])
def test_an_outage_is_answered_with_503_and_fails_no_analysis(
    site, admin, add, chest, work, monkeypatch, outage
):
    add(chest(1).files)
    with monkeypatch.context() as patch:
        for method in ("get", "get_range", "put"):
            patch.setattr(site.blobs, method, Mock(side_effect=outage))
        assert upload(admin, chest(2).files[:3]).status_code == 503
        assert [admin.get(f"http://testserver/{probe}").status_code for probe in ("health", "ready")] == [
            200,
            503,
        ]
        with pytest.raises(type(outage)):
            HANDLERS[jobs.Job.ANALYSE](site, 1)
    work()
    assert admin.get("/studies/1").json()["status"] == "analysed"
    assert admin.get("http://testserver/ready").status_code == 200
