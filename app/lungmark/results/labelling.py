"""What names an object as Lungmark's, and as part of one set of results."""

from importlib.metadata import version
from typing import Any

from lungmark.results import wording
from lungmark.results.contents import Kind, Results

MAKER = "Lungmark"

_SERIES = {
    Kind.KEY_IMAGES: (9001, "key images"),
    Kind.SR: (9002, "report"),
    Kind.SEG: (9003, "outlines"),
    Kind.GSPS: (9004, "marks"),
    Kind.PDF: (9005, "report as PDF"),
}


def labels(results: Results, kind: Kind, number: int) -> dict[str, Any]:
    """The arguments that all of highdicom's constructors share."""
    series_number, what = _SERIES[kind]
    return {
        # A series has one frame of reference, and the scans of a read need not.
        "series_instance_uid": results.uid(kind, "series", number) if kind is Kind.SEG else results.uid(kind),
        "series_number": series_number + (0 if results.signer is None else 10),
        "series_description": wording.title(results, what),
        "sop_instance_uid": results.uid(kind, number),
        "instance_number": number,
        "manufacturer": MAKER,
        "manufacturer_model_name": MAKER,
        "software_versions": version("lungmark"),
        "device_serial_number": "1",
    }
