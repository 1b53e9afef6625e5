from pathlib import PurePath
from shutil import copyfileobj

from fastapi import APIRouter, Response, UploadFile

from lungmark.audit.service import Actor
from lungmark.core.api import ADMINS_ONLY, CurrentCaller, CurrentSite, Db, attachment
from lungmark.reading.labels import exporting, importing, mark_files
from lungmark.reading.labels.schemas import MarksImported

api = APIRouter(tags=["Marks"], dependencies=ADMINS_ONLY)


@api.post("/marks", max_body_size=mark_files.MAX_BYTES)
def import_marks(
    site: CurrentSite, caller: CurrentCaller, file: UploadFile, signed: bool = False
) -> MarksImported:
    """LUNA16's CSV or LIDC's XML. With `signed`, they are all the nodules of the series that it names."""
    with site.scratch() as folder:
        path = folder / (
            "marks.xml" if PurePath(file.filename or "").suffix.lower() == ".xml" else "marks.csv"
        )
        with path.open("wb") as copy:
            copyfileobj(file.file, copy)
        marks = mark_files.read(path)
        return importing.import_marks(site, marks, signed=signed, by=Actor.of(caller)).or_refusal()


@api.get("/marks", response_class=Response)
def export_marks(db: Db) -> Response:
    """Every reader's marks as CSV, in the form that is imported."""
    return attachment(exporting.marks_as_csv(db), "marks.csv", "text/csv")
