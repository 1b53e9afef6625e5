"""QIDO-RS, WADO-RS and STOW-RS, as a client."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from io import BytesIO
from urllib.parse import quote, urlencode

import httpx2
from pydicom import Dataset

from lungmark.imaging.dicom.multipart import Parts
from lungmark.imaging.dicom.quiet import silence_pydicom
from lungmark.pacs.nodes import ANSWER_TIMEOUT_S, CONNECT_TIMEOUT_S, Keep, Level, Scratch
from lungmark.pacs.statuses import NOT_WANTED, STORED, status_of_keeping
from lungmark.problems import Invalid, NoAnswer

DICOM_JSON = "application/dicom+json"
_FILES = 'multipart/related; type="application/dicom"'


@dataclass(frozen=True)
class WebNode:
    url: str
    authorization: str | None = field(default=None, repr=False)

    def check(self) -> None:
        self.find("STUDY", {"StudyInstanceUID": "2.25.0"}, 1)

    def find(self, level: Level, keys: Mapping[str, str], limit: int) -> list[Dataset]:
        keys = dict(keys)
        path = (
            "studies"
            if level == "STUDY"
            else f"studies/{quote(keys.pop('StudyInstanceUID'), safe='')}/series"
        )
        pairs = [(name, value) if value else ("includefield", name) for name, value in keys.items()]
        # Wildcards need no escaping in a query, and some servers do not undo it.
        query = urlencode([*pairs, ("limit", str(limit))], safe="*?/:@", quote_via=quote)
        with self._client() as client:
            return _data_sets(_accepted(client.get(f"{path}?{query}")))[:limit]

    def fetch(self, study_uid: str, series_uid: str, scratch: Scratch, keep: Keep) -> None:
        path = f"studies/{quote(study_uid, safe='')}/series/{quote(series_uid, safe='')}"
        failed = 0
        with (
            scratch() as folder,
            self._client() as client,
            client.stream("GET", path, headers={"Accept": f"{_FILES}; transfer-syntax=*"}) as answer,
        ):
            parts = Parts(_accepted(answer).headers.get("content-type", ""), folder)
            for chunk in answer.iter_bytes(2**20):
                for part in parts.write(chunk):
                    failed += status_of_keeping(partial(keep, part.path)) not in (STORED, NOT_WANTED)
                    part.path.unlink()
            parts.finish()
        if failed:
            raise NoAnswer(f"{failed:,} of the images that it sent could not be stored.")

    def store(self, objects: Iterable[Dataset]) -> Iterator[tuple[Dataset, str | None]]:
        with self._client() as client:
            for dataset in objects:
                boundary, body = uuid.uuid4().hex, BytesIO()
                dataset.save_as(body, enforce_file_format=True)
                head, tail = (
                    f"--{boundary}\r\nContent-Type: application/dicom\r\n\r\n",
                    f"\r\n--{boundary}--\r\n",
                )
                answer = client.post(
                    "studies",
                    content=head.encode() + body.getvalue() + tail.encode(),
                    headers={"Content-Type": f"{_FILES}; boundary={boundary}"},
                )
                yield dataset, _refusal(answer, dataset.SOPInstanceUID)

    @contextmanager
    def _client(self) -> Iterator[httpx2.Client]:
        silence_pydicom()
        headers = {"Accept": DICOM_JSON} | (
            {"Authorization": self.authorization} if self.authorization else {}
        )
        timeout = httpx2.Timeout(ANSWER_TIMEOUT_S, connect=CONNECT_TIMEOUT_S)
        # Patients' data goes to this address alone: through no proxy of the environment, and by no redirect.
        with httpx2.Client(base_url=self.url, headers=headers, timeout=timeout, trust_env=False) as client:
            try:
                yield client
            except httpx2.HTTPError as error:
                raise NoAnswer(f"It cannot be reached: {str(error) or type(error).__name__}.") from None
            except Invalid as error:
                raise NoAnswer(str(error)) from None


def _accepted(answer: httpx2.Response) -> httpx2.Response:
    if not answer.is_success:
        raise NoAnswer(f"It answered HTTP {answer.status_code}. Check the URL and the credentials.")
    return answer


def _data_sets(answer: httpx2.Response) -> list[Dataset]:
    try:
        found = answer.json() if answer.content else []
        return [Dataset.from_json(each) for each in (found if isinstance(found, list) else [found])]
    except (ValueError, TypeError, KeyError, AttributeError):
        raise NoAnswer("Its answer is not DICOM JSON. Check the URL.") from None


def _refusal(answer: httpx2.Response, sop_uid: str) -> str | None:
    """Only a receipt that names the instance counts: a sign-in page comes with 200 too."""
    if answer.status_code in (HTTPStatus.BAD_REQUEST, HTTPStatus.CONFLICT, HTTPStatus.UNSUPPORTED_MEDIA_TYPE):
        return f"HTTP {answer.status_code}"
    stored = (
        item for receipt in _data_sets(_accepted(answer)) for item in receipt.get("ReferencedSOPSequence", ())
    )
    if any(item.get("ReferencedSOPInstanceUID") == sop_uid for item in stored):
        return None
    return "its receipt does not list it as stored"
