"""Saving a mark on an idle site, and with 50 readers at work while studies are analysed.

Each reader opens the study once a minute and loads all its slices, polls as the page does, and saves a mark
every five seconds or so. The variable SERVERS says among how many servers they are shared.
"""

import os
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.load.workers import queue_copies
from benchmarks.load.worklist import site_of
from lungmark.accounts.service import token_for
from tests.servers import mark_at, settled_studies, upload, wait_for

READERS, SECONDS, COPIES = 50, 60, 16
SERVERS = int(os.environ.get("SERVERS", 1))


def open_study(client, series):
    return client.post(f"/series/{series['id']}/read").raise_for_status().json()["read"]["id"]


def load_slices(client, series):
    for z in range(0, slices := series["shape"][0], 8):
        with client.stream(
            "GET", f"/series/{series['id']}/slices/{z}", params={"count": min(8, slices - z)}
        ) as answer:
            for _ in answer.raise_for_status().iter_raw():
                pass


def saving_ms(client, read_id, series, number):
    centre_mm = np.add(series["origin_mm"], (100, 100 + number % 50, 10)).tolist()
    change, began = {"marks": {f"m{number % 5}": mark_at(series["id"], centre_mm, 6)}}, time.perf_counter()
    client.patch(f"/reads/{read_id}", json=change).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def read(client, study, seed):
    chance, series, times = random.Random(seed), study["series"][0], []
    read_id, opens_at = open_study(client, series), chance.randrange(40)
    time.sleep(3 + chance.uniform(0, 1.5))
    for beat in range(int(SECONDS / 1.5)):
        if beat % 4 == opens_at % 4:
            client.get(f"/studies/{study['id']}").raise_for_status()
        if beat % 8 == opens_at % 8:
            client.get(f"/studies/{study['id']}/priors").raise_for_status()
        if beat % 40 == opens_at:
            open_study(client, series)
            load_slices(client, series)
        if chance.random() < 0.3:
            times.append(saving_ms(client, read_id, series, beat))
        time.sleep(chance.uniform(1.3, 1.7))
    return times


def measure(new_site, scan):
    lungmark = new_site()
    admin, worker = lungmark.client(), lungmark.start("worker")
    upload(admin, sorted(scan.glob("*.dcm"))).raise_for_status()
    (study,) = settled_studies(admin)
    with site_of(lungmark).transaction() as db:
        tokens = [token_for(db, f"reader {number}", None, "load") for number in range(READERS)]
    clients = []
    for server in range(SERVERS):
        if server:
            lungmark.serve("--no-worker")
        clients += map(lungmark.client_with, tokens[server::SERVERS])
    # Or the readers' own threads would hold each other up.
    sys.setswitchinterval(0.0005)
    read_id, idle = open_study(admin, study["series"][0]), []
    for number in range(200):
        idle.append(saving_ms(admin, read_id, study["series"][0], number))
        time.sleep(0.1)

    worker.terminate()
    worker.wait()
    queue_copies(lungmark, admin, scan, COPIES)
    lungmark.start("worker")
    wait_for(lambda: admin.get("/studies?status=analysing").json()["total"])
    with ThreadPoolExecutor(READERS) as threads:
        busy = np.concatenate(list(threads.map(read, clients, [study] * READERS, range(READERS))))
    analysed = admin.get("/studies?status=analysed").json()["total"] - 1
    assert 0 < analysed < COPIES, "the worker was not at work throughout"
    for name, times in (("Idle", idle), (f"{READERS} readers, and {analysed} studies analysed", busy)):
        median, high = np.percentile(times, (50, 95))
        print(f"{name}: median {median:.1f} ms, 95th percentile {high:.1f} ms, of {len(times)}")
