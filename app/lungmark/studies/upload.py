"""Receiving a multipart request straight to disk."""

from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from lungmark.core.site import Site
from lungmark.imaging import dicom
from lungmark.imaging.dicom.multipart import Parts
from lungmark.problems import Invalid

# Handing each small chunk to a thread would take longer than writing it.
_BATCH_BYTES = 2**21


async def receive_files(site: Site, request: Request, folder: Path, media_type: str) -> list[dicom.Source]:
    content_type = request.headers.get("content-type", "")
    if not content_type.lower().startswith(media_type):
        raise Invalid(f"Send the files as {media_type}.")
    # The files, and about as much again for their volumes.
    site.require_room(2 * int(request.headers.get("content-length", 0)))
    parts, sources = Parts(content_type, folder), list[dicom.Source]()
    async for batch in _batches(request):
        site.require_room()
        sources += await run_in_threadpool(parts.write, batch)
    parts.finish()
    if not sources:
        raise Invalid(f"The request holds no file. Send the files as {media_type}.")
    return sources


async def _batches(request: Request) -> AsyncIterator[bytes]:
    batch, size = list[bytes](), 0
    with suppress(ClientDisconnect):
        async for chunk in request.stream():
            batch.append(chunk)
            size += len(chunk)
            if size >= _BATCH_BYTES:
                yield b"".join(batch)
                batch, size = [], 0
    yield b"".join(batch)
