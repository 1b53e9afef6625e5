"""A site's marks as a table."""

import csv
import io

from sqlalchemy.orm import Session

from lungmark.accounts import service as accounts
from lungmark.core.database import find
from lungmark.detect.spreadsheets import as_text
from lungmark.reading.labels.mark_files import COLUMNS
from lungmark.reading.opinions import read_study_ids, reads_to_learn_from
from lungmark.reading.schemas import Description
from lungmark.studies import service as studies


def marks_as_csv(db: Session) -> bytes:
    """Of the reads that training would use. A complete read without a nodule is a row without a place."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*COLUMNS, "reader", "complete", *Description.model_fields])
    for study_id in sorted(read_study_ids(db)):
        for read in reads_to_learn_from(db, find(db, studies.Study, study_id)):
            signature = [as_text(accounts.name_of(db, read.user_id)), int(read.complete)]
            for mark in read.marks.values():
                place = [round(mm, 3) for mm in (*mark.sphere.centre_mm, mark.diameter_mm)]
                said = Description.model_validate(mark).model_dump(mode="json").values()
                cells = ["" if each is None else as_text(str(each)) for each in said]
                writer.writerow([_uid(db, mark.series_id), *place, *signature, *cells])
            if read.complete and not read.marks:
                writer.writerow([_uid(db, min(read.coverage)), "", "", "", "", *signature])
    # Without the byte order mark, Excel garbles every letter outside ASCII.
    return text.getvalue().encode("utf-8-sig")


def _uid(db: Session, series_id: int) -> str:
    return as_text(find(db, studies.Series, series_id).series_uid)
