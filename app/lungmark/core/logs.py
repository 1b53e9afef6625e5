"""Logs: a JSON object a line, or plain lines on a terminal. They hold no patient's identifiers."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

from lungmark.core.outages import as_outage


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Plain() if sys.stderr.isatty() else _Json())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("lungmark").setLevel(logging.INFO)
    logging.getLogger("lungmark.requests").disabled = sys.stderr.isatty()
    # DBOS adds a handler of its own, unless it finds one.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False


def _fault(record: logging.LogRecord) -> list[str]:
    """Where each exception came from, but not its message, which may quote a row or a header."""
    lines, error = list[str](), record.exc_info[1] if record.exc_info else None
    if error and (outage := as_outage(error)):
        return [f"{type(error).__name__}: {outage}"]
    while error and len(lines) < 200:
        frames = traceback.extract_tb(error.__traceback__)
        lines.append(type(error).__name__ + (f": {error.strerror}" if isinstance(error, OSError) else ""))
        lines += [f"  {each.filename}:{each.lineno} in {each.name}" for each in reversed(frames[-25:])]
        error = error.__cause__ or error.__context__
    return lines


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(
            [f"{self.formatTime(record)} {record.levelname} {record.getMessage()}", *_fault(record)]
        )


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        return json.dumps(line | ({"fault": fault} if (fault := _fault(record)) else {}))
