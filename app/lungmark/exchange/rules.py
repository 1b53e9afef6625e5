"""Which received images are kept."""

from lungmark.exchange.schemas import Rules
from lungmark.imaging import dicom
from lungmark.imaging.dicom.fields import Fields


def mentions(words: list[str], *texts: str) -> bool:
    return any(word.casefold() in text.casefold() for word in words for text in texts)


def is_wanted(rules: Rules, instance: dicom.Instance, fields: Fields) -> bool:
    """What a header does not say is not held against it."""
    about = (
        instance.study.description,
        instance.series.description,
        *map(fields.text, ("ProtocolName", "BodyPartExamined")),
    )
    if mentions(rules.without_words, instance.series.description):
        return False
    if rules.with_words and any(about) and not mentions(rules.with_words, *about):
        return False
    return not any(
        (rules.originals_only and image.derived)
        or (rules.thickest_mm and (image.thickness_mm or 0) > rules.thickest_mm)
        for image in instance.slices[:1]
    )
