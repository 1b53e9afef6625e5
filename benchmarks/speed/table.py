"""Rows as a Markdown table, with one line for the three sizes of a feature and interface."""

from itertools import pairwise

from benchmarks.speed.rows import SIZES

BEGINS, ENDS = "<!-- make bench: begin -->", "<!-- make bench: end -->"
HEADINGS = (
    "Feature",
    "Interface",
    "Input",
    "Small",
    "Usual",
    "Ten times",
    "Peer",
    "Times as fast",
    "Target",
    "Flags",
)
# Times vary by this much from run to run.
NOISE = 1.2


def rewrite(page, rows):
    before, rest = page.read_text().split(BEGINS)
    page.write_text(f"{before}{BEGINS}\n\n{table_of(rows)}\n\n{ENDS}{rest.split(ENDS)[1]}")


def table_of(rows):
    features = {}
    for row in rows:
        features.setdefault(row.feature, {}).setdefault((row.given.unit, row.interface), {})[
            row.given.size
        ] = row
    lines = [
        _cells([by_size.get(size) for size in SIZES])
        for ways in features.values()
        for by_size in ways.values()
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (HEADINGS, ["---"] * len(HEADINGS), *lines))


def line_of(row):
    """For the terminal. CPU time is the steadier figure on a busy machine."""
    given = f", {row.given.amount:,} {row.given.unit}" if row.given.unit else ""
    peers = "".join(f"; {name} {_time(peer_s)}" for name, peer_s in row.peers_s.items())
    return f"{row.feature}, {row.interface}{given}: {_cost(row)}, CPU {_time(row.cost.cpu_s)}{peers}"


def flags_of(rows):
    """The rows are of one line, smallest first."""
    for less, more in pairwise(rows):
        times = more.given.amount / less.given.amount
        for what, figure in (("Time", "wall_s"), ("Memory", "peak_mb")):
            if (grown := getattr(more.cost, figure) / getattr(less.cost, figure)) > NOISE * times:
                yield f"**{what} grows {_short(grown)} times for {_short(times)}**"
    judged = [row for row in rows if row.target and row.peers_s]
    if missed := [row.given.size for row in judged if _ratio(row, next(iter(row.peers_s))) < row.target]:
        yield f"**Missed:** {', '.join(missed).replace('large', 'ten times')}"


def _cells(by_size):
    rows = [row for row in by_size if row]
    first, peers = rows[0], dict.fromkeys(name for row in rows for name in row.peers_s)

    def each(figure, peer=None):
        return " / ".join(figure(row) if peer is None or peer in row.peers_s else "–" for row in rows)

    return (
        first.feature,
        first.interface,
        first.given.unit and f"{each(lambda row: f'{row.given.amount:,}')} {first.given.unit}",
        *(_cost(row) if row else "" for row in by_size),
        "<br>".join(f"{name}: {each(lambda row, n=name: _time(row.peers_s[n]), name)}" for name in peers),
        "<br>".join(each(lambda row, n=name: _short(_ratio(row, n)), name) for name in peers),
        f"{first.target:g}" if first.target else "",
        "<br>".join(flags_of(rows)),
    )


def _ratio(row, peer):
    return row.peers_s[peer] / row.cost.wall_s


def _cost(row):
    return ", ".join(filter(None, (_time(row.cost.wall_s), f"{row.cost.peak_mb:,.0f} MB", row.note)))


def _time(time_s):
    return f"{_short(1000 * time_s)} ms" if time_s < 0.1 else f"{_short(time_s)} s"


def _short(number):
    return f"{number:.{0 if number >= 10 else 1 if number >= 1 else 2}f}"
