"""People who go on uploading, marking and training whatever happens, and note what they were told is safe."""

import itertools
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx2

from lungmark.imaging.phantom import make_phantom, write_dicom
from tests.servers import mark_at


class Stopped(Exception):
    pass


class Department:
    def __init__(self, urls, headers, folder, seed):
        self.urls, self.folder, self.seed = urls, folder, seed
        self.client = httpx2.Client(headers=headers, timeout=120, trust_env=False)
        self.phantoms = [make_phantom(each, matrix=192, slices=40) for each in (1, 2, 3)]
        self.uploads, self.marks, self.verdicts, self.signatures, self.runs = [], {}, {}, {}, []
        self.answers = Counter()
        self._stop = threading.Event()

    @contextmanager
    def at_work(self):
        def until_stopped(duty):
            with suppress(Stopped):
                duty(random.Random(f"{self.seed} {duty.__name__}"))

        with ThreadPoolExecutor() as threads:
            duties = [threads.submit(until_stopped, duty) for duty in (self.upload, self.read, self.train)]
            try:
                yield
            finally:
                self._stop.set()
        for duty in duties:
            duty.result()
        self._stop.clear()

    def ask(self, method, path, allowed=(), **options):
        """Of one server after the other, as a page does, until it is answered."""
        for url in itertools.cycle(random.sample(self.urls, 2)):
            try:
                answer = self.client.request(method, f"{url}/api/v1{path}", **options)
                self.answers[answer.status_code] += 1
                if answer.status_code not in (500, 503, 507):
                    assert answer.is_success or answer.status_code in allowed, (method, path, answer.text)
                    return answer.json() if answer.is_success and answer.content else None
            except httpx2.TransportError:
                self.answers["none"] += 1
            self._pause(0.3)
        raise AssertionError

    def upload(self, chance):
        for number in itertools.count(1):
            phantom = self.phantoms[(number - 1) % len(self.phantoms)]
            uids = {"StudyInstanceUID": f"2.25.{number}", "SeriesInstanceUID": f"2.25.{number}.1"}
            paths = write_dicom(phantom, self.folder / "upload", PatientID=f"P{number}", **uids)
            files = [("files", (path.name, path.read_bytes())) for path in paths]
            self.uploads.append((self.ask("POST", "/studies", files=files)["items"][0], phantom))
            self._pause(chance.uniform(2, 6))

    def read(self, chance):
        for number in itertools.count():
            while number >= len(self.uploads):
                self._pause(0.2)
            study, phantom = self.uploads[number]
            series_id = study["series"][0]["id"]
            read_id = self.ask("POST", f"/series/{series_id}/read")["read"]["id"]
            for key, nodule in enumerate(phantom.nodules):
                mark = mark_at(series_id, nodule.centre_mm, nodule.diameter_mm)
                self._change(read_id, f"m{key}", marks={f"m{key}": mark})
                self.marks[series_id, f"m{key}"] = mark
                self._pause(chance.uniform(0, 0.5))
            analysis = self.ask("POST", f"/series/{series_id}/read")["analysis"]
            for finding in analysis["items"][:5] if analysis else ():
                verdict = chance.choice(["reject", "not_reported"])
                self._change(read_id, finding["id"], verdicts={finding["id"]: verdict})
                self.verdicts[series_id, str(finding["id"])] = verdict
                self._pause(chance.uniform(0, 0.5))
            # It is a conflict if the first answer was lost.
            if signed := self.ask("POST", f"/reads/{read_id}/signature", allowed=[409], json={}):
                self.signatures[series_id] = signed["signed_at"]

    def train(self, chance):
        while True:
            self._pause(chance.uniform(5, 15) if self.runs else 1)
            if self.signatures and (run := self.ask("POST", "/training-runs", json={"profile": "paper"})):
                self.runs.append(run["id"])
                while not self.ask("GET", f"/training-runs/{run['id']}")["finished_at"]:
                    self._pause(1)

    def _change(self, read_id, name, **change):
        self.ask("PATCH", f"/reads/{read_id}", params={"change_id": name}, json=change)

    def _pause(self, seconds):
        if self._stop.wait(seconds):
            raise Stopped
