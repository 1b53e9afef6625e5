"""Where exported objects put a nodule, worked out from the standard with neither highdicom nor Lungmark."""

import xml.etree.ElementTree as ET

import numpy as np

from tests.peers import tool


def place(position, orientation, spacing, column, row):
    """PS3.3 C.7.6.2.1.1, for indices of pixel centres."""
    position, (across, down) = np.array(position, float), np.array(orientation, float).reshape(2, 3)
    return (
        position
        + np.multiply.outer(column * float(spacing[1]), across)
        + np.multiply.outer(row * float(spacing[0]), down)
    )


def on_image(image, column, row):
    """From coordinates that start at the image's corner."""
    return place(
        image.ImagePositionPatient, image.ImageOrientationPatient, image.PixelSpacing, column - 0.5, row - 0.5
    )


def segment_points(seg, number=1):
    shared, points = seg.SharedFunctionalGroupsSequence[0], []
    frames = seg.pixel_array.reshape(-1, seg.Rows, seg.Columns)
    for groups, frame in zip(seg.PerFrameFunctionalGroupsSequence, frames, strict=True):
        (segment,) = groups.get("SegmentIdentificationSequence") or shared.SegmentIdentificationSequence
        if segment.ReferencedSegmentNumber == number:
            (plane,) = groups.get("PlanePositionSequence") or shared.PlanePositionSequence
            position = plane.ImagePositionPatient
            orientation = shared.PlaneOrientationSequence[0].ImageOrientationPatient
            points += [
                *place(
                    position,
                    orientation,
                    shared.PixelMeasuresSequence[0].PixelSpacing,
                    *np.nonzero(frame)[::-1],
                )
            ]
    return np.array(points)


def report_points(path, images):
    """For each group, the points of its regions as DCMTK reads them. `images` are by (UID, frame or None)."""
    groups = []
    for container in ET.fromstring(tool("dsr2xml", path).stdout).iter("container"):
        if regions := container.findall("scoord"):
            groups.append([])
        for region in regions:
            reference = region.find("image/value")
            frame = reference.findtext("frames")
            image = images[reference.find("instance").get("uid"), frame and int(frame)]
            pairs = np.array([pair.split("/") for pair in region.findtext("data").split(",")], float)
            groups[-1] += [*on_image(image, *pairs.T)]
    return list(map(np.array, groups))


def ring_centres(state, images):
    centres = []
    for annotation in state.GraphicAnnotationSequence:
        (reference,) = annotation.ReferencedImageSequence
        image = images[reference.ReferencedSOPInstanceUID, reference.get("ReferencedFrameNumber")]
        centres += [
            on_image(image, *np.array(ring.GraphicData[:2])) for ring in annotation.GraphicObjectSequence
        ]
    return np.array(centres)


def middle(points):
    return (points.min(axis=0) + points.max(axis=0)) / 2


def text_of(report):
    return "\n".join(element.value for element in report.iterall() if element.keyword == "TextValue")
