import math
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import zstandard

from lungmark.reading import outlining
from tests.api.readers import PLACE, Reader
from tests.servers import mark_at


@pytest.fixture
def reader(radiologist, add, chest):
    return Reader(radiologist, add(chest(1).files))


@pytest.fixture
def nodule(chest):
    return chest(1).nodules[2]


def mark_in(answer):
    return answer.raise_for_status().json()["read"]["marks"]["a"]


def test_a_click_outlines_and_measures_the_nodule(reader, nodule):
    centre, diameter = nodule
    mark = mark_in(reader.outline("a", "trace", point_mm=np.add(centre, (diameter / 4, 0, 0)).tolist()))
    assert math.dist([mark[axis] for axis in PLACE], centre) < 2
    assert mark["diameter_mm"] == pytest.approx(diameter, rel=0.2)
    assert mark["measurements"]["side"] == ("left" if centre[0] > 0 else "right")


def test_a_second_click_does_not_count_the_nodule_twice(reader, nodule):
    for key in "ab":
        reader.outline(key, "trace", point_mm=nodule[0]).raise_for_status()
    assert list(reader.contents()[0]) == ["a"]


@pytest.mark.local_only
def test_no_writer_waits_for_an_outline_and_a_findings_own_is_not_made_again(
    site, work, reader, nodule, monkeypatch
):
    measure, measured = outlining.measure, []

    def while_another_writes(*arguments):
        with closing(sqlite3.connect(site.engine.url.database, timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
        measured.append(arguments)
        return measure(*arguments)

    monkeypatch.setattr(outlining, "measure", while_another_writes)
    work()
    finding = reader.open()["analysis"]["items"][0]
    (mark,) = reader.change(verdicts={finding["id"]: "accept"}).json()["read"]["marks"].values()
    assert (mark["outline"], mark["measurements"], measured) == (
        finding["outline"],
        finding["measurements"],
        [],
    )

    reader.change(verdicts={finding["id"]: None}).raise_for_status()
    reader.outline("a", "trace", point_mm=nodule[0]).raise_for_status()
    reader.change(
        {"change_id": "grown"}, outlining={"a": {"action": "grow", "series_id": 1}}
    ).raise_for_status()
    reader.change({"undoes": "grown"}).raise_for_status()
    assert len(measured) == 3


def test_a_click_on_nothing_still_leaves_a_mark(reader, chest):
    mark = mark_in(reader.outline("a", "trace", point_mm=chest(1).phantom.volume.geometry.origin_mm))
    assert (mark["outline"], mark["measurements"], mark["diameter_mm"]) == (None, None, 6)


def test_corrections_change_the_volume_the_right_way(reader, nodule):
    def volume_after(action, **rest):
        return mark_in(reader.outline("a", action, **rest))["measurements"]["volume_mm3"]

    stroke = {"plane": "coronal", "path_mm": [nodule[0]], "radius_mm": 5}
    traced = volume_after("trace", point_mm=nodule[0])
    assert volume_after("erase", **stroke) < traced
    assert volume_after("paint", **stroke) == pytest.approx(traced, rel=0.02)
    shrunk = volume_after("shrink")
    assert shrunk < traced
    assert volume_after("grow") > shrunk


def test_an_outline_is_not_shrunk_away_or_painted_across_the_chest(reader, nodule):
    reader.mark("a", nodule[0], 1)
    assert "delete it" in reader.outline("a", "shrink").json()["detail"]
    far = reader.outline("a", "paint", plane="axial", path_mm=[nodule[0], (1e9, 0, 0)], radius_mm=1)
    assert "at most 130 mm" in far.json()["detail"]
    assert reader.outline("other", "grow").status_code == 409


@pytest.mark.parametrize(
    "fault",
    [
        {"runs": [1, 2]},
        {"runs": [8]},
        {"shape": [1, 1, 1], "spacing_mm": [999] * 3, "runs": [0, 1]},
        {"origin_mm": [9000, 0, 0]},
        {"shape": [9999] * 3, "runs": [9999**3]},
    ],
)
def test_a_bad_outline_is_refused(reader, nodule, fault):
    outline = {"shape": [2, 2, 2], "spacing_mm": [9, 9, 9], "origin_mm": nodule[0], "runs": [0, 8]}
    mark = mark_at(reader.series_id, *nodule)
    assert reader.change(marks={"a": mark | {"outline": outline | fault}}).status_code == 422
    assert reader.change(marks={"a": mark | {"outline": outline}}).status_code == 200


def test_slices_come_in_batches_with_or_without_zstd(reader, chest):
    path, hu = f"/series/{reader.series_id}/slices/3?count=2", chest(1).phantom.volume.hu[3:5]
    plain = reader.client.get(path, headers={"Accept-Encoding": "identity"}).content
    with reader.client.stream("GET", path, headers={"Accept-Encoding": "zstd"}) as packed:
        frames = b"".join(packed.iter_raw())
    assert zstandard.ZstdDecompressor().decompressobj(read_across_frames=True).decompress(frames) == plain
    assert plain == hu.view(np.uint8).reshape(2, -1, 2).transpose(0, 2, 1).tobytes()
    assert reader.client.get(f"/series/{reader.series_id}/slices/39?count=2").status_code == 404
