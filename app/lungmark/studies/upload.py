"""Receiving a multipart upload straight to disk.

The framework's own form parser holds every file under 1 MB in memory, and that is every CT slice.
"""

from pathlib import Path

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import File, FormParser, parse_options_header
from starlette.requests import ClientDisconnect

from lungmark.imaging import dicom
from lungmark.imaging.dicom.limits import MAX_FILES
from lungmark.problems import Invalid, PastLimit

_HOW = "Send the files as multipart/form-data, in fields named `files`."


async def receive_files(request: Request, folder: Path) -> list[dicom.Source]:
    content_type, options = parse_options_header(request.headers.get("content-type"))
    if content_type != b"multipart/form-data":
        raise Invalid(_HOW)
    sources: list[dicom.Source] = []
    ended: list[bool] = []

    def received(file: File) -> None:
        if len(sources) == MAX_FILES:
            raise PastLimit(f"An upload may hold {MAX_FILES:,} files. Send them in several parts.")
        if file.in_memory:  # Only an empty file still is.
            file.flush_to_disk()
        file.close()
        name = (file.file_name or b"unnamed").decode(errors="replace")
        sources.append(dicom.Source(Path((file.actual_file_name or b"").decode()), name))

    try:
        parser = FormParser(
            "multipart/form-data",
            on_field=None,
            on_file=received,
            on_end=lambda: ended.append(True),
            boundary=options.get(b"boundary"),
            config={
                "UPLOAD_DIR": str(folder),
                "UPLOAD_DELETE_TMP": False,
                "MAX_MEMORY_FILE_SIZE": 0,
                "MAX_FIELDS": 100,
                "MAX_FIELD_SIZE": 1024,
            },
        )
        async for chunk in request.stream():
            await run_in_threadpool(parser.write, chunk)
    except (FormParserError, ClientDisconnect) as error:
        raise Invalid(f"The upload is malformed. {_HOW}") from error
    if not ended:
        raise Invalid("The upload was cut short, and nothing was imported. Send it again.")
    if not sources:
        raise Invalid(f"The upload holds no file. {_HOW}")
    return sources
