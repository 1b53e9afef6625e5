import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungmark.detect.lidc import read_lidc
from lungmark.detect.spreadsheets import BadTable, numbers, read_rows


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


@given(
    st.lists(st.tuples(*[st.floats(-1e4, 1e4)] * 2)),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252"]),
)
def test_numbers_survive_any_countrys_spreadsheet(path, rows, delimiter, decimal, encoding):
    with path.open("w", newline="", encoding=encoding) as file:
        cells = [
            [repr(b).replace(".", decimal), "Größe; a,\nb", repr(a).replace(".", decimal)] for a, b in rows
        ]
        csv.writer(file, delimiter=delimiter).writerows([["Übersicht"], [], ["B", "note", " a"], *cells])
    assert numbers(path, read_rows(path, "a", "b"), "a", "b") == [list(row) for row in rows]


@given(
    st.binary(max_size=60) | st.text('ab,;"\r\n1.<>/', max_size=60).map(lambda text: f"a,b\n{text}".encode())
)
def test_anything_else_is_read_or_refused_by_name(path, data):
    path.write_bytes(data)
    for read in (lambda: numbers(path, read_rows(path, "a", "b"), "a", "b"), lambda: read_lidc(path)):
        try:
            assert all(len(row) == 2 for row in read())
        except BadTable as refusal:
            assert path.name in str(refusal)  # noqa: PT017
