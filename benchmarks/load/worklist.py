"""The page's own requests, with 100 studies and with 100,000. All but one are rows without pixels."""

import os
import random
import time
from datetime import datetime, timedelta
from functools import partial
from statistics import median
from unittest.mock import patch

import sqlalchemy as sa

from lungmark.core.settings import Settings
from lungmark.core.site import Site
from lungmark.studies.tables import Patient, Series, Study
from tests.servers import upload

SYLLABLES = [
    first + vowel + last for first in "bdhjklmnprstvz" for vowel in "aeiou" for last in ("", "n", "r")
]
PAGE = {"limit": 25, "count_to": 501}
EXAMS = "ct chest without contrast", "low dose screening", "ct thorax", "cta pulmonary"


def site_of(lungmark):
    with patch.dict(os.environ, lungmark.environment):
        return Site(Settings())


def add_studies(site, first, last, chance):
    with site.transaction() as db:
        model = {
            table: dict(db.execute(table.__table__.select().limit(1)).one()._mapping)
            for table in (Patient, Study, Series)
        }
        rows = {table: [] for table in model}
        for number in range(first, last + 1):
            name = " ".join("".join(chance.choices(SYLLABLES, k=k)) for k in (3, 2))
            patient_id, accession = f"{chance.randrange(10**8):08}", f"a{chance.randrange(10**9):09}"
            is_recent = number > last - 60
            own = {
                Patient: {"identity": str(number), "name": name, "patient_id": patient_id},
                Study: {
                    "patient_pk": number,
                    "study_uid": f"2.25.{number}",
                    "accession": accession,
                    "acquired_at": datetime.fromisoformat("2015-01-01")
                    + timedelta(hours=chance.randrange(10**5)),
                    "read_state": "unread" if is_recent or chance.random() < 0.5 else "signed",
                    "search_text": f"{name} {patient_id} {accession} {chance.choice(EXAMS)}",
                },
                Series: {
                    "study_id": number,
                    "series_uid": f"2.25.{number}.1",
                    "status": "failed" if chance.random() < 0.002 or number == last else "analysed",
                    "disagreement": chance.random(),
                },
            }
            for table in model:
                rows[table].append(model[table] | own[table] | {"id": number})
        for table in model:
            db.execute(table.__table__.insert(), rows[table])
    if site.engine.name == "postgresql":
        # What its own background process would do within the minute.
        with site.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(sa.text("VACUUM ANALYZE"))
    return rows[Patient], rows[Study]


def requests(patients, studies, chance):
    queries = {
        "First page": dict,
        "Unread": lambda: {"read_state": "unread"},
        "Assigned to me": lambda: {"mine": True},
        "Failed": lambda: {"status": "failed"},
        "Search for a name": lambda: {"q": chance.choice(patients)["name"]},
        "Search for a patient id": lambda: {"q": chance.choice(patients)["patient_id"]},
        "Search for the end of an accession number": lambda: {"q": chance.choice(studies)["accession"][-6:]},
        "Search for a common word": lambda: {"q": "chest"},
        "Search, two letters typed": lambda: {"q": chance.choice(patients)["name"][:2]},
        "Search, four letters typed": lambda: {"q": chance.choice(patients)["name"][:4]},
        **{
            f"By {key}": lambda key=key: {"sort": key}
            for key in ("date", "patient", "accession", "read_state", "status")
        },
        "What to mark next": lambda: {"sort": "disagreement", "read_state": "unread"},
    }

    asking = {name: lambda query=query: ("/studies", query() | PAGE) for name, query in queries.items()}
    return asking | {"Next study": lambda: ("/next-study", {})}


def timer(lungmark, scan, size):
    """By name, functions that time one request."""
    client, chance = lungmark.client(), random.Random(0)
    upload(client, sorted(scan.glob("*.dcm"))).raise_for_status()
    site = site_of(lungmark)

    def timed_ms(request):
        (path, params), began = request(), time.perf_counter()
        client.get(path, params=params).raise_for_status()
        return 1000 * (time.perf_counter() - began)

    return {
        name: partial(timed_ms, each)
        for name, each in requests(*add_studies(site, 2, size, chance), chance).items()
    }


def measure(new_site, scan):
    """The two sites take turns, so that both meet the same machine."""
    small, large = (timer(new_site(), scan, size) for size in (100, 100_000))
    for name in small:
        few, many = map(median, zip(*((small[name](), large[name]()) for _ in range(41)), strict=True))
        print(f"{name}: {few:.1f} ms, then {many:.1f} ms ({many / few:.1f} times)")
