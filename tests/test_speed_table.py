from benchmarks.measuring import Cost
from benchmarks.speed.rows import Input, Results, Row
from benchmarks.speed.table import BEGINS, ENDS, rewrite


def row(feature, size, slices, wall_s, peak_mb=100, **peer):
    return Row(feature, "REST", Input(size, slices, "slices"), Cost(wall_s, 0, peak_mb), **peer)


def test_a_rerun_replaces_its_own_rows_and_the_table_flags_growth_and_missed_targets(tmp_path):
    results = Results(tmp_path / "speed.json", ["part"])
    for each in (
        row("Linear", "usual", 300, 1, peers_s={"Peer": 3}, target=2),
        row("Quadratic", "usual", 300, 1),
        row("Linear", "large", 3000, 500),
    ):
        results.add("part", each)
    results = Results(tmp_path / "speed.json", ["part"])
    results.forget("part", ["large"])
    results.add("part", row("Linear", "large", 3000, 10, 1000, peers_s={"Peer": 15}, target=2))
    results.add("part", row("Quadratic", "large", 3000, 100))
    (page := tmp_path / "page.md").write_text(f"Before\n{BEGINS}\nOld\n{ENDS}\nAfter")
    rewrite(page, results.rows)

    before, _, _, _, _, linear, quadratic, _, _, after = page.read_text().splitlines()
    assert (before, after) == ("Before", "After")
    assert linear.endswith("| 10 s, 1,000 MB | Peer: 3.0 s / 15 s | 3.0 / 1.5 | 2 | **Missed:** ten times |")
    assert quadratic.endswith("| **Time grows 100 times for 10** |")
