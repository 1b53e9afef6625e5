"""A site's blocks, with their features and labels, as a table for research."""

import csv
from contextlib import suppress
from pathlib import Path

from lungmark.analysis import service as analyses
from lungmark.analysis.tiling import blocks_of
from lungmark.core.site import Site
from lungmark.detect.detector import compressed
from lungmark.detect.labels import Label, label_blocks
from lungmark.detect.lung_blocks import FEATURES
from lungmark.detect.profiles import Profile
from lungmark.problems import Gone, NotFound
from lungmark.progress import Progress
from lungmark.studies import service as studies
from lungmark.training.entries import entries_of


def export_blocks(site: Site, path: Path, profile: Profile, progress: Progress) -> int:
    """Returns the number of rows. A patient appears only as the site's own row number."""
    with site.transaction() as db:
        entries = entries_of(db, studies.study_ids(db, synthetic=not studies.has_real_studies(db)))
        networks_sha256 = analyses.networks_for(db, profile)
    rows = 0
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["patient", *FEATURES[profile], "label"])
        for done, entry in enumerate(entries):
            progress("Exporting", done, len(entries))
            blocks = None
            with suppress(Gone, NotFound):
                blocks = blocks_of(site, entry.series.id, networks_sha256)
            if blocks is None:
                continue
            labels = label_blocks(blocks, entry.series.geometry, entry.opinions, profile)
            for features, label in zip(compressed(blocks.features), labels, strict=True):
                if label != Label.LEFT_OUT:
                    writer.writerow([entry.patient, *features.round(5), label])
                    rows += 1
    return rows
