"""Which code trained a model."""

import hashlib
from importlib.metadata import version
from pathlib import Path


def code_version() -> dict[str, str]:
    """The release, and a hash of its sources, which tells apart the changes between two releases."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    return {"version": version("lungmark"), "code_sha256": digest.hexdigest()}
