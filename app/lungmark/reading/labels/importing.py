"""Making reads of marks that were made elsewhere."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from lungmark.accounts import service as accounts
from lungmark.audit import service as audit
from lungmark.core.access import Role
from lungmark.core.database import find, lock
from lungmark.core.site import Site
from lungmark.detect import lidc
from lungmark.imaging.sphere import Sphere
from lungmark.problems import Invalid
from lungmark.progress import Progress, unwatched
from lungmark.reading import reads, signing
from lungmark.reading.labels.mark_files import Entry, MarkFile
from lungmark.reading.labels.schemas import MarksImported
from lungmark.reading.schemas import MAX_MARK_MM, MAX_MARKS, MIN_MARK_MM, Description, Signature
from lungmark.reading.tables import Coverage, Mark, Read
from lungmark.studies import service as studies

_IMPORTED = "Imported"
_UID = re.compile(r"\d+(\.\d+){2,}")


@dataclass
class Marked:
    """One reader's nodules in one study, by series."""

    nodules: dict[int, list[Sphere]] = field(default_factory=dict)
    complete: bool = True
    descriptions: dict[tuple[int, Sphere], Description] = field(default_factory=dict)

    def add(self, series_id: int, nodules: list[Sphere], said: Description, *, complete: bool) -> None:
        if sum(map(len, self.nodules.values())) >= MAX_MARKS:
            raise Invalid(f"A read holds at most {MAX_MARKS} marks.")
        self.nodules.setdefault(series_id, []).extend(nodules)
        self.descriptions |= {(series_id, nodule): said for nodule in nodules}
        self.complete &= complete


def import_marks(
    site: Site,
    file: MarkFile,
    study_ids: Sequence[int] = (),
    *,
    signed: bool,
    by: audit.Actor,
    progress: Progress = unwatched,
) -> MarksImported:
    """Those of `study_ids` that a signed table does not name are signed as having no nodule."""
    marked: dict[tuple[int, str], Marked] = defaultdict(Marked)
    skipped, spellings = list[studies.SkippedOut](), dict[str, str]()
    with site.transaction() as db:
        named = {uid: studies.series_named(db, uid) for uid in {entry.series_uid for entry in file.entries}}
        garbled = _garbled(db, {uid for uid, found in named.items() if not found})
    for entry in file.entries:
        name, candidates = _name_for(entry.reader), named[entry.series_uid]
        reader = spellings.setdefault(accounts.folded(name), name)
        try:
            if entry.series_uid in garbled:
                raise Invalid(
                    "Its series UID is missing or cut short. It could be any study's, so none is signed."
                )
            series, nodules = _placed(site, entry, candidates)
            marked[series.study_id, reader].add(
                series.id, nodules, entry.description, complete=entry.complete and not garbled
            )
            skipped += [
                studies.SkippedOut(
                    what=f"{entry.where}, {column}", reason=f"{fault}. The mark is imported without it."
                )
                for column, fault in entry.faults.items()
            ]
        except Invalid as problem:
            skipped.append(studies.SkippedOut(what=entry.where, reason=str(problem)))
            # A nodule that is missing from a complete read would be learnt as normal lung.
            for series in candidates:
                marked[series.study_id, reader].complete = False

    normal = set(study_ids) - {study_id for study_id, _ in marked}
    marked = {key: each for key, each in marked.items() if each.nodules}
    if garbled or not (signed and marked and file.omits_normal_scans):
        normal.clear()
    with site.transaction() as db:
        for study in studies.studies_by_id(db, normal):
            if study.read_state is studies.ReadState.UNREAD:
                marked[study.id, _name_for("")] = Marked({study.primary.id: []})
    outcomes = []
    for done, ((study_id, reader), each) in enumerate(marked.items()):
        progress("Storing marks", done, len(marked))
        with site.transaction() as db:
            outcomes.append(record(db, study_id, reader, each, signed=signed))
            audit.record(
                db, by, audit.Act.CHANGED, "Import marks", find(db, studies.Study, study_id).as_subject
            )
    return MarksImported(
        marks=sum(len(set(nodules)) for each in marked.values() for nodules in each.nodules.values()),
        reads=len(marked),
        signed=sum(is_complete for is_complete, _ in outcomes),
        without_nodules=sum(not any(each.nodules.values()) for each in marked.values()),
        removed=sum(removed for _, removed in outcomes),
        skipped=skipped,
    )


def record(db: Session, study_id: int, reader: str, marked: Marked, *, signed: bool) -> tuple[bool, int]:
    """As the read of a user who cannot sign in. It was shown no findings, so none of them is unreviewed.

    The marks replace that reader's earlier ones in the same series; by an amendment, if those were signed.
    Returns whether the read is complete, and how many earlier marks it no longer has.
    """
    lock(db, studies.Study, study_id)
    user = accounts.user_named(db, reader) or accounts.create_user(
        db, reader, Role.RADIOLOGIST, disabled=True
    )
    read = reads.latest(db, study_id, user.id) or Read(study_id=study_id, user_id=user.id, revision=0)
    given = {
        (series_id, nodule): marked.descriptions.get((series_id, nodule), Description()).model_dump()
        for series_id, nodules in marked.nodules.items()
        for nodule in nodules
    }
    # By UID, since late slices give a series another id.
    uids = {find(db, studies.Series, series_id).series_uid for series_id in marked.nodules}
    earlier = {
        key: (mark.series_id, mark.sphere)
        for key, mark in read.marks.items()
        if find(db, studies.Series, mark.series_id).series_uid in uids
    }
    before = {
        place: Description.model_validate(read.marks[key]).model_dump() for key, place in earlier.items()
    }
    is_same = before == given and marked.nodules.keys() <= read.coverage.keys()
    others = [each for each in read.coverage if find(db, studies.Series, each).series_uid not in uids]
    complete = marked.complete and (read.complete or not others) and (signed or (is_same and read.complete))
    if read.signed_at:
        if is_same and read.complete == complete:
            return complete, 0
        read = find(db, Read, signing.amend(db, user.id, read.id, "The marks were imported again.").id)
    db.add(read)
    for key in earlier:
        del read.marks[key]
    db.flush()
    for series_id, nodules in marked.nodules.items():
        read.coverage.setdefault(series_id, Coverage(series_id=series_id))
        for number, nodule in enumerate(dict.fromkeys(nodules), 1):
            mark = Mark(key=f"imported-{series_id}-{number}", **given[series_id, nodule])
            read.marks[mark.key] = mark.placed(find(db, studies.Series, series_id), nodule)
    read.revision += 1
    db.flush()
    studies.advance_read_state(db, study_id, studies.ReadState.DRAFT)
    # An amendment counts only once it is signed, if only as "more nodules than marked".
    if complete or read.amends_id:
        signing.sign_read(db, user.id, read.id, Signature(complete=complete))
    return complete, len({ball for _, ball in earlier.values()} - {ball for _, ball in given})


def _garbled(db: Session, unknown: set[str]) -> set[str]:
    """The others are of scans that are not here, as most of a public collection's will be."""
    stored = sorted(studies.series_uids(db))

    def is_cut_short(uid: str) -> bool:
        following = bisect(stored, uid)
        return following < len(stored) and stored[following].startswith(uid)

    return {uid for uid in unknown if not _UID.fullmatch(uid) or is_cut_short(uid)}


def is_imported(db: Session, read: Read) -> bool:
    return accounts.name_of(db, read.user_id).startswith(f"{_IMPORTED}: ")


def _name_for(reader: str) -> str:
    """Never that of someone who reads here, whose signature it would forge."""
    name = "".join(filter(str.isprintable, reader.removeprefix(_IMPORTED).lstrip(": ")))
    return f"{_IMPORTED}: {name or 'marks'}"[: accounts.MAX_NAME_LENGTH].strip()


def _placed(
    site: Site, entry: Entry, candidates: Sequence[studies.Series]
) -> tuple[studies.Series, list[Sphere]]:
    if not candidates:
        raise Invalid(f'No series has the UID "{entry.series_uid:.70}".')
    if entry.nodule is None:
        return studies.preferred(candidates), []
    ball = entry.nodule if isinstance(entry.nodule, Sphere) else _ball_of(site, entry.nodule, candidates[0])
    holding = [series for series in candidates if series.geometry.contains(ball.centre_mm)]
    if not holding:
        raise Invalid("It lies outside its series. A position is (x, y, z) in LPS millimetres.")
    if len({(series.study_id, series.acquisition) for series in holding}) > 1:
        raise Invalid("Its series holds several acquisitions, and it could be in any. Mark it in the viewer.")
    if not MIN_MARK_MM <= ball.diameter_mm <= MAX_MARK_MM:
        raise Invalid(f"Its diameter is {ball.diameter_mm:g}, and must be {MIN_MARK_MM} to {MAX_MARK_MM} mm.")
    return holding[0], [ball]


def _ball_of(site: Site, nodule: lidc.Outlined, series: studies.Series) -> Sphere:
    images = studies.original_images(site, series, [contour.sop_uid for contour in nodule.contours])
    if any(contour.sop_uid not in images for contour in nodule.contours):
        raise Invalid("It is outlined on an image that the series does not have.")
    paths_mm = [images[contour.sop_uid].to_patient(contour.pixels) for contour in nodule.contours]
    return lidc.ball_of(paths_mm, series.spacing_mm[1], series.spacing_mm[0])
