"""Replacing zips by their members, within the limits."""

import errno
import io
import shutil
import stat
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from lungmark.imaging.dicom import limits
from lungmark.imaging.dicom.header import has_preamble
from lungmark.imaging.dicom.skipped import Skipped, UnusableError, damaged
from lungmark.imaging.dicom.sources import Source
from lungmark.progress import Progress

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
ENCRYPTED_FLAG = 0x1
DIRECTORY_BYTES_PER_FILE = 640


def unpack(
    sources: Sequence[Source], scratch: Path, progress: Progress
) -> tuple[list[Source], list[Skipped]]:
    """The sources as plain files in the same order, and the zips and members that were refused."""
    unpacker = _Unpacker(scratch, progress)
    unpacker.admit(len(sources), 0)
    for source in sources:
        unpacker.add(source)
    return unpacker.plain, unpacker.skipped


class _Unpacker:
    def __init__(self, scratch: Path, progress: Progress) -> None:
        self.plain: list[Source] = []
        self.skipped: list[Skipped] = []
        self._scratch = scratch
        self._progress = progress
        self._files = 0
        self._bytes = 0

    def admit(self, files: int, size: int) -> None:
        self._files += files
        self._bytes += size
        if self._files > limits.MAX_FILES:
            raise limits.past(f"{limits.MAX_FILES:,} files")
        if self._bytes > limits.MAX_UNPACKED_BYTES:
            raise limits.past(f"{limits.MAX_UNPACKED_BYTES / 1e9:g} GB once unpacked")

    def add(self, source: Source, depth: int = 0) -> None:
        with self._skipping(source.name):
            size, is_zip = _probe(source.path)
            if not is_zip:
                # Members were admitted with their zip.
                self.admit(0, 0 if depth else size)
                self.plain.append(source)
            elif depth < limits.MAX_ZIP_DEPTH:
                self._add_members(source, depth + 1)
            else:
                raise UnusableError("The zip lies too deep within other zips. Unpack it and send its files.")

    def _add_members(self, source: Source, depth: int) -> None:
        with _ZipReader(io.FileIO(source.path)) as file, _open_zip(file) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            if not members:
                raise UnusableError("The zip is empty. Zip the study's files again.")
            if all(member.flag_bits & ENCRYPTED_FLAG for member in members):
                raise _encrypted()
            # zipfile never yields more of a member than its declared size.
            self.admit(len(members), sum(member.file_size for member in members))
            self._scratch.mkdir(parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            for number, member in enumerate(members, 1):
                # Members are stored by number, so their names decide nothing on disk.
                unpacked = Source(folder / str(number), f"{source.name}/{member.filename}")
                with self._skipping(unpacked.name):
                    _extract(archive, member, unpacked.path)
                    self.add(unpacked, depth)
                self._progress("Unpacking", number, len(members))

    @contextmanager
    def _skipping(self, name: str) -> Iterator[None]:
        try:
            yield
        except UnusableError as error:
            self.skipped.append(Skipped(name, str(error)))


class _ZipReader(io.BufferedReader):
    """zipfile reads a zip's directory in one call and builds every entry before they can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > max(limits.MAX_FILES * DIRECTORY_BYTES_PER_FILE, 2**20):
            raise limits.past(f"{limits.MAX_FILES:,} files")
        return super().read(size)


def _probe(path: Path) -> tuple[int, bool]:
    """A file's size, and whether it is a zip."""
    try:
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            with path.open("rb", buffering=0) as file:
                start = file.read(132)
            return status.st_size, start.startswith(ZIP_SIGNATURES) and not has_preamble(start)
    except OSError as error:
        raise UnusableError(f"Cannot be read: {error.strerror}. Check its path and permissions.") from None
    raise UnusableError("Neither a plain file nor a folder that can be listed. Check its permissions.")


def _open_zip(file: io.BufferedReader) -> ZipFile:
    with _zip_faults("the zip is cut short or corrupt"):
        return ZipFile(file)


def _extract(archive: ZipFile, member: ZipInfo, target: Path) -> None:
    if member.flag_bits & ENCRYPTED_FLAG:
        raise _encrypted()
    if ".." in PureWindowsPath(member.filename).parts:
        raise UnusableError("Its path leads outside the zip. Zip the study's folder again.")
    # zipfile expands bzip2 and LZMA without a bound on memory.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise UnusableError("Zipped by a method other than Deflate. Unpack it and send the files.")
    with _zip_faults("it cannot be unpacked"), archive.open(member) as packed, target.open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked, 2**20)


@contextmanager
def _zip_faults(how: str) -> Iterator[None]:
    try:
        yield
    except limits.TooLarge:
        raise
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError):
        raise damaged(how) from None
    except OSError as error:
        # A corrupt offset makes for an invalid seek. A full disk, say, is not the zip's fault.
        if error.errno != errno.EINVAL:
            raise
        raise damaged(how) from None


def _encrypted() -> UnusableError:
    return UnusableError("The zip is encrypted. Unpack it with its password and send the files.")
