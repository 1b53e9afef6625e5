"""Retraining the head at a site with 100 marked and 10,000 unmarked studies, while it is in use.

usage: python -m benchmarks.retraining.scale EXAMS SCANS

Those studies have simulated exams' features and no pixels at all. SCANS holds a folder for each real scan.
"""

import itertools
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.retraining.exams import read_exams
from benchmarks.retraining.patients import Patient
from lungmark.analysis import service as analyses
from lungmark.analysis.service import blocks_key
from lungmark.analysis.starter import install_starter
from lungmark.core.settings import Settings
from lungmark.core.site import Site
from lungmark.reading import service as reading
from lungmark.studies import tables
from tests.servers import LUNGMARK, Installation, finished_run, mark_at, upload, wait_for

MARKED, UNMARKED = 100, 10_000


def populate(site, exams):
    random = np.random.default_rng(0)
    install_starter(site)
    with site.transaction() as db:
        networks = analyses.newest_starter(db).networks_sha256
        for number, exam in zip(range(MARKED + UNMARKED), itertools.cycle(exams), strict=False):
            name, patient = f"2.25.{number}", Patient.of(exam, 2 if number < MARKED else 1, random)
            person = tables.Patient(identity=name, patient_id=name, issuer="", name="", sex="")
            study = tables.Study(
                patient=person,
                study_uid=name,
                accession="",
                description="",
                synthetic=False,
                search_text=name,
            )
            series = tables.Series(
                study=study,
                **dict.fromkeys(["series_uid", "acquisition", "hu_sha256", "folder"], name),
                **dict.fromkeys(["description", "manufacturer", "model", "kernel"], ""),
                **{key: [] for key in ("warnings", "filled_slices", "slice_offsets")},
                **{key: list(value) for key, value in vars(exam.geometry).items()},
                reformatted=False,
                is_primary=True,
                lung_volume_ml=4000,
                status=tables.Status.ANALYSED,
            )
            db.add(series)
            site.blobs.put(blocks_key(series, networks), patient.blocks().to_bytes())
            if number < MARKED:
                db.flush()
                reading.record(
                    db, study.id, "reader", reading.Marked({series.id: patient.marks}), signed=True
                )


def analysis_s(client, scan):
    """From stored to findings."""
    study = upload(client, sorted(scan.rglob("*.dcm"))).json()["items"][0]
    start = time.perf_counter()
    wait_for(lambda: client.get(f"/studies/{study['id']}").json()["status"] == "analysed", every_s=0.1)
    return time.perf_counter() - start, study["series"][0]


def saving_ms(client, series, keep_going):
    read = client.post(f"/series/{series['id']}/read").json()["read"]
    path, times = f"/reads/{read['id']}", []
    while keep_going(len(times)):
        mark = mark_at(series["id"], series["origin_mm"], 5 + len(times) % 9)
        start = time.perf_counter()
        client.patch(path, json={"marks": {"a": mark}}).raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
        time.sleep(0.05)
    return np.percentile(times, (50, 95)).round()


def main(exams, scans):
    scans = sorted(scans.iterdir())
    with TemporaryDirectory() as folder, Installation(Path(folder), LUNGMARK) as lungmark:
        exams = [exam for chest in read_exams(exams / "low-dose").values() for exam in chest]
        populate(Site(Settings(data_dir=Path(folder) / "data")), exams)
        lungmark.environment.pop("LUNGMARK_WORKER_TIMEOUT_S")
        lungmark.serve("--no-worker")
        client, worker = lungmark.client(), lungmark.start("worker")
        time.sleep(20)  # The imported signatures have each queued a small job.

        def train():
            request = {"studies": {"include_out_of_scope": True}}
            return client.post("/training-runs", json=request).raise_for_status().json()["id"]

        start = time.perf_counter()
        print(finished_run(client, train())["message"], f"{time.perf_counter() - start:.1f} s")
        print(
            *(line for line in Path(f"/proc/{worker.pid}/status").read_text().splitlines() if "VmHWM" in line)
        )

        _, series = analysis_s(client, scans[0])
        alone = [analysis_s(client, scan)[0] for scan in scans[1::2]]
        print("Saving a mark, idle: median and 95th percentile", saving_ms(client, series, lambda n: n < 100))
        run = f"/training-runs/{train()}"
        print("During a run", saving_ms(client, series, lambda _: not client.get(run).json()["finished_at"]))
        print(f"Analysing a study, idle: {np.mean(alone):.1f} s, the mean of {len(alone)}")
        beside = []
        for scan in scans[2::2]:
            runs = [train() for _ in range(3)]
            beside.append(analysis_s(client, scan)[0])
            assert client.post(f"/training-runs/{runs[-1]}/cancellation").is_success, "no run was left going"
            for run in runs[:-1]:
                client.post(f"/training-runs/{run}/cancellation")
        print(f"During a run: {np.mean(beside):.1f} s, the mean of {len(beside)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
