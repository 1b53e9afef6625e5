"""Long requests that report their progress, a JSON object a line, to clients that ask for it."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel

from lungmark.core.errors import FAULT, problem_details
from lungmark.core.outages import as_outage
from lungmark.problems import Problem
from lungmark.progress import Progress, unwatched

_LINES = "application/x-ndjson"
_REPORT_EVERY_S = 0.1

log = logging.getLogger(__name__)


async def answer_with_progress(request: Request, work: Callable[[Progress], BaseModel]) -> Response:
    """Lines of `{"stage", "done", "total"}`, then one of `{"result"}` or `{"problem"}`; or just the result.

    The work goes on to its end if the client leaves.
    """
    if _LINES not in request.headers.get("accept", ""):
        return JSONResponse((await run_in_threadpool(work, unwatched)).model_dump(mode="json"))

    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[dict[str, object]] = asyncio.Queue()
    reported_at = 0.0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at >= _REPORT_EVERY_S:
            reported_at = time.monotonic()
            loop.call_soon_threadsafe(lines.put_nowait, {"stage": stage, "done": done, "total": total})

    async def stream() -> AsyncIterator[str]:
        while "stage" in (line := await lines.get()):
            yield json.dumps(line) + "\n"
        yield json.dumps(line) + "\n"

    loop.run_in_executor(None, lambda: loop.call_soon_threadsafe(lines.put_nowait, _outcome(work, report)))
    return StreamingResponse(stream(), media_type=_LINES, headers={"X-Accel-Buffering": "no"})


def _outcome(work: Callable[[Progress], BaseModel], report: Progress) -> dict[str, object]:
    try:
        return {"result": work(report).model_dump(mode="json")}
    except Exception as error:
        if problem := error if isinstance(error, Problem) else as_outage(error):
            return {"problem": problem_details(problem.status, str(problem), **problem.members)}
        log.exception("A long request failed")
        return {"problem": problem_details(HTTPStatus.INTERNAL_SERVER_ERROR, FAULT)}
