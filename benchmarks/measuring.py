"""The one way to measure: wall time, and the peak memory of the process that does the work. Linux only."""

import multiprocessing
import resource
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

MOST_RUNS = 5


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def cost_of(work, processes=lambda: [psutil.Process()]):
    """`processes` lists those that do the work, which may start more. The peak is that of the largest."""
    for process in processes():
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    before_s, start = {each: _cpu_s(each) for each in processes()}, time.perf_counter()
    work()
    wall_s, after = time.perf_counter() - start, processes()
    cpu_s = sum(_cpu_s(each) - before_s.get(each, 0) for each in after)
    return Cost(wall_s, cpu_s, max(map(_peak_mb, after)))


def median_of(measure, enough_s=1):
    """Measures again until the runs add up to `enough_s`, so that only short work is repeated."""
    costs = [measure()]
    while len(costs) < MOST_RUNS and sum(cost.wall_s for cost in costs) < enough_s:
        costs.append(measure())
    return sorted(costs, key=lambda cost: cost.wall_s)[(len(costs) - 1) // 2]


def seconds(work, runs):
    """The median, after one run to warm up."""
    work()
    return sorted(cost_of(work).wall_s for _ in range(runs))[runs // 2]


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def cost_of_command(command, expected, environment=None):
    """From the start of its process to its end. It must succeed, and print what is `expected`."""
    # A child's peak starts at its parent's, so a small process starts it.
    cost, done = in_new_process(_run, list(map(str, command)), environment)
    assert done.returncode == 0, done
    assert expected in done.stdout, done
    return cost


def _run(command, environment):
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    wall_s, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6), done


def _cpu_s(process):
    times = process.cpu_times()
    return times.user + times.system


def _peak_mb(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
