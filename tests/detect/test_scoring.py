import csv
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungmark.detect import tables
from lungmark.detect.scoresheet import ALL, scoresheet
from lungmark.detect.spreadsheets import BadTable
from lungmark.detect.tables import Nodule
from tests.real_data import DATA, needs_real_data

HEADING = "seriesuid,coordX,coordY,coordZ,diameter_mm"
FAR = (500, 0, 0)


def test_a_curve_worked_by_hand():
    small, large, missed = Nodule((0, 0, 0), 5, "solid"), Nodule((50, 0, 0), 20), Nodule((0, 90, 0), 20)
    first = [((1, 0, 0), 0.9), ((0, 1, 0), 0.8), (FAR, 0.7), ((50, 9, 0), 0.6), ((200, 0, 0), 0.95)]
    sheet = scoresheet([(first, [small, large], [Nodule((200, 0, 0), 10)]), ([(FAR, 0.5)], [missed], [])])
    # The small nodule is found before any false finding, and the large one after one in two scans.
    assert sheet.groups[ALL].sensitivities == pytest.approx([1 / 3] * 2 + [2 / 3] * 5)
    assert sheet.cpm == pytest.approx(4 / 7)
    assert {name: group.sensitivities[-1] for name, group in sheet.groups.items() if name != ALL} == {
        "Under 6 mm": 1,
        "15 to 30 mm": 0.5,
        "Type: solid": 1,
    }
    assert sheet.cpm_interval == [0, pytest.approx(11 / 14)]


@needs_real_data
@pytest.mark.parametrize("seed", range(3))
def test_the_cpm_is_that_of_the_reference_script(seed, tmp_path):
    random, folder = np.random.default_rng(seed), DATA / "luna16_tables"
    nodules, ignored = (tables.read_nodules(folder / f"annotations{end}.csv") for end in ("", "_excluded"))
    uids = random.choice(tables.read_uids(folder / "seriesuids.csv"), 30, replace=False).tolist()
    with (tmp_path / "findings.csv").open("w") as file:
        writer = csv.writer(file)
        writer.writerow([*tables.POINT_COLUMNS, "probability"])
        for uid in uids[1:]:
            for known in [*nodules.get(uid, []), *ignored.get(uid, [])]:
                writer.writerow([uid, *random.normal(known.centre_mm, 2), round(random.beta(9, 1), 2)])
            for _ in range(random.integers(130)):
                writer.writerow([uid, *random.normal(0, 99, 3), round(random.beta(1, 2), 2)])

    found = tables.read_findings(tmp_path / "findings.csv")
    sheet = scoresheet([(found.get(uid, []), nodules.get(uid, []), ignored.get(uid, [])) for uid in uids])
    command = [sys.executable, DATA.parent / "tools" / "froc.py", tmp_path / "findings.csv", *uids]
    _, *lines = subprocess.check_output(command, text=True).splitlines()
    expected = [float(line.split()[-1]) for line in lines]
    assert [*sheet.groups[ALL].sensitivities, sheet.cpm] == pytest.approx(expected, abs=6e-4)


def test_a_table_reads_alike_with_a_bom_other_case_other_order_and_blank_rows(tmp_path):
    (tmp_path / "a.csv").write_text(f"{HEADING}\n1.2,1,2,3,4\n")
    (tmp_path / "b.csv").write_bytes(
        b"\xef\xbb\xbfCoordZ, coordy,coordX,Diameter_mm,SeriesUID\r\n,,,,\r\n3,2,1,4,1.2\r\n"
    )
    assert tables.read_nodules(tmp_path / "a.csv") == tables.read_nodules(tmp_path / "b.csv")
    assert tables.read_nodules(tmp_path / "a.csv") == {"1.2": [Nodule((1, 2, 3), 4)]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seriesuid;coordX", "no column coordY"),
        (f"{HEADING}\n1.2,1,5,2,3,4", "line 2: more values"),
        (f"{HEADING}\n\n1.2,1,nan,3,4", 'line 3: "nan" is not a number'),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(text, cause, tmp_path):
    (tmp_path / "marks.csv").write_text(text)
    with pytest.raises(BadTable, match=cause):
        tables.read_nodules(tmp_path / "marks.csv")


@pytest.mark.parametrize("text", ["1.2\n1.3", "SeriesInstanceUID\n1.2\n\n1.3\n1.2", '"1.2"\tP 1\r\n1.3,P2'])
def test_a_list_of_series_counts_each_once(text, tmp_path):
    (tmp_path / "series.txt").write_text(text)
    assert tables.read_uids(tmp_path / "series.txt") == ["1.2", "1.3"]


@given(st.binary() | st.text('0123456789,.-e"\n').map(str.encode))
def test_any_rows_give_finite_nodules_or_a_refusal(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(f"{HEADING}\n".encode() + rows)
    try:
        nodules = [nodule for of_series in tables.read_nodules(path).values() for nodule in of_series]
    except BadTable:
        return
    assert np.isfinite([(*nodule.centre_mm, nodule.diameter_mm) for nodule in nodules]).all()
