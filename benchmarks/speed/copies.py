"""More analysed studies in no time: copies of one study's rows, with links to its files."""

import os
import shutil

import sqlalchemy as sa
from pydicom.uid import generate_uid

from benchmarks.load.worklist import site_of
from lungmark.analysis.tables import Analysis, Finding
from lungmark.core.site import BLOB_FOLDER
from lungmark.studies.originals import study_folder
from lungmark.studies.tables import Original, Patient, Series, Study


def copies_of(site, study, count=1, *, series=None, **columns):
    """Each is unread, and a new patient's unless `columns` say whose. `series` has its series' columns."""
    stored = site_of(site)
    with stored.transaction() as db:
        ids = [
            _copy_study(db, stored.folder / BLOB_FOLDER, study, columns, series or {}) for _ in range(count)
        ]
    return [site.get(f"/studies/{each}") for each in ids]


def _copy_study(db, blobs, study, columns, series_columns):
    uid, series_id = generate_uid(), study["series"][0]["id"]
    old, new = study_folder(study["study_uid"]), study_folder(uid)
    shutil.copytree(blobs / old, blobs / new, copy_function=os.link)

    patient_pk = columns.get("patient_pk") or _copy(db, Patient, study["patient"]["id"], identity=uid)
    unread = {"study_uid": uid, "patient_pk": patient_pk, "read_state": "unread", "opened": False}
    study_id = _copy(db, Study, study["id"], **unread | columns)
    _copy_all(db, Original, Original.study_id == study["id"], study_id=study_id)
    folder = db.get(Series, series_id).folder.replace(old, new)
    copy_id = _copy(
        db, Series, series_id, study_id=study_id, folder=folder, acquisition=uid, **series_columns
    )
    for analysis_id in db.scalars(sa.select(Analysis.id).filter_by(series_id=series_id)).all():
        of_copy = _copy(db, Analysis, analysis_id, series_id=copy_id)
        _copy_all(db, Finding, Finding.analysis_id == analysis_id, analysis_id=of_copy)
    return study_id


def _copy(db, table, row_id, **changes):
    _copy_all(db, table, table.id == row_id, **changes)
    return db.scalar(sa.select(sa.func.max(table.id)))


def _copy_all(db, table, condition, **changes):
    columns = [column for column in table.__table__.c if column.name != "id"]
    values = [sa.literal(changes[each.name], each.type) if each.name in changes else each for each in columns]
    db.execute(sa.insert(table).from_select(columns, sa.select(*values).where(condition)))
