"""Removing a study's blobs, once its rows no longer need them.

The same study may be sent again meanwhile, and its blobs then have the same keys. So an import first
finishes any erasure that is due, and starts again if another is ordered before it has stored its rows.
"""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.database import find, take_turns
from lungmark.core.site import Site
from lungmark.studies import originals, pixels
from lungmark.studies.tables import Erasure, Series

# A job that was at work on the study may still have stored something.
_LOOK_AGAIN_AFTER_S = 3600


def order(db: Session, folder: str, *, only_pixels: bool = False) -> None:
    """In the transaction that changes the rows."""
    hold(db, folder)
    db.add(erasure := Erasure(folder=folder, only_pixels=only_pixels))
    db.flush()
    jobs.enqueue(db, jobs.Job.ERASE, erasure.id)
    if not only_pixels:
        jobs.enqueue(db, jobs.Job.ERASE_AGAIN, erasure.id, after_s=_LOOK_AGAIN_AFTER_S)


def hold(db: Session, folder: str) -> int:
    """Keep erasures off the folder until the transaction ends. Returns how many it has had."""
    take_turns(db, folder)
    return db.scalars(sa.select(sa.func.count()).where(Erasure.folder == folder)).one()


def finish(site: Site, folder: str) -> int:
    """Carry out those that are due. Returns how many the folder has had."""
    with site.transaction() as db:
        ordered = db.scalars(sa.select(Erasure).filter_by(folder=folder)).all()
    if not all(each.done for each in ordered):
        with site.transaction() as db:
            hold(db, folder)
            for each in db.scalars(sa.select(Erasure).filter_by(folder=folder, done=False)).all():
                site.blobs.delete(
                    key for key in site.blobs.sizes(folder) if not each.only_pixels or _shows(key)
                )
                each.done = True
    return len(ordered)


def erase(site: Site, erasure_id: int) -> None:
    """In the worker."""
    with site.transaction() as db:
        erasure = find(db, Erasure, erasure_id)
    finish(site, erasure.folder)


def erase_again(site: Site, erasure_id: int) -> None:
    with site.transaction() as db:
        erasure = find(db, Erasure, erasure_id)
    if site.blobs.sizes(erasure.folder):
        order_if_unowned(site, erasure.folder)


def order_if_unowned(site: Site, folder: str) -> None:
    with site.transaction() as db:
        hold(db, folder)
        if not db.scalar(sa.select(sa.exists().where(Series.folder.startswith(f"{folder}/")))):
            order(db, folder)


def _shows(key: str) -> bool:
    return originals.is_key(key) or pixels.is_key(key)
