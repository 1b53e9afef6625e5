"""Splitting a multipart HTTP body into files as it comes: an upload, a STOW-RS request or a WADO-RS answer.

The web framework's own form parser holds every file under 1 MB in memory, and that is every CT slice.
"""

from pathlib import Path

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from lungmark.imaging.dicom import limits
from lungmark.imaging.dicom.sources import Source
from lungmark.problems import Invalid


class Parts:
    """Each part goes to a numbered file in `folder`. Of a form, only the parts that are files count."""

    def __init__(self, content_type: str, folder: Path) -> None:
        kind, options = parse_options_header(content_type)
        if not options.get(b"boundary"):
            raise Invalid("The Content-Type is not multipart, or names no boundary.")
        self._is_form, self._folder = kind == b"multipart/form-data", folder
        self._whole: list[Source] = []
        self._count, self._has_ended = 0, False
        self._header, self._value = bytearray(), bytearray()
        self._name: bytes | None = None
        self._parser = MultipartParser(
            options[b"boundary"],
            {
                "on_part_begin": self._begin,
                "on_header_field": lambda data, start, end: self._header.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_part_data": self._add_to_file,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def write(self, chunk: bytes) -> list[Source]:
        """Returns the parts that this chunk completes."""
        try:
            self._parser.write(chunk)
        except FormParserError as error:
            raise Invalid("The multipart body is malformed.") from error
        whole, self._whole = self._whole, []
        return whole

    def finish(self) -> None:
        if not self._has_ended:
            raise Invalid("The transfer was cut short. Send it again.")

    @property
    def _path(self) -> Path:
        return self._folder / f"part-{self._count}"

    def _begin(self) -> None:
        self._count += 1
        if self._count > limits.MAX_FILES:
            raise limits.past(f"{limits.MAX_FILES:,} files")
        self._name = None

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._name = parse_options_header(bytes(self._value))[1].get(b"filename")
        self._header.clear()
        self._value.clear()

    def _add_to_file(self, data: bytes, start: int, end: int) -> None:
        with self._path.open("ab") as file:
            file.write(memoryview(data)[start:end])

    def _end_part(self) -> None:
        if self._name is not None or not self._is_form:
            self._path.touch()
            name = (self._name or b"").decode(errors="replace") or self._path.name
            self._whole.append(Source(self._path, name))

    def _end(self) -> None:
        self._has_ended = True
