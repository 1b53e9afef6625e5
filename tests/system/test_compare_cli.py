import json

import pytest
from typer.testing import CliRunner

from lungmark import cli
from lungmark.problems import Invalid
from tests.api.following import exam_files
from tests.api.test_reports import BASELINE, FOLLOW_UP


@pytest.mark.usefixtures("shortcuts")
def test_compare_says_what_has_become_of_each_nodule(tmp_path):
    (_, then_mm), (_, now_mm) = (
        exam_files(tmp_path, "20240110", BASELINE),
        exam_files(tmp_path, "20240410", FOLLOW_UP, 120),
    )
    exams = [str(tmp_path / "20240110"), str(tmp_path / "20240410")]

    nodules = json.loads(CliRunner().invoke(cli.app, ["compare", *exams, "--json"]).stdout)["nodules"]

    for index, change in enumerate(("growing", "gone", "new", "stable")):
        places = [
            pytest.approx(each[index], abs=2) if sizes[index] else None
            for each, sizes in ((then_mm, BASELINE), (now_mm, FOLLOW_UP))
        ]
        assert [each["change"] for each in nodules if [each["prior_mm"], each["current_mm"]] == places] == [
            change
        ]
    assert isinstance(CliRunner().invoke(cli.app, ["compare", *exams[::-1]]).exception, Invalid)
