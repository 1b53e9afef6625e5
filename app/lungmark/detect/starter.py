"""The files of a starter model: what `lungmark pretrain` writes, and what ships in `models/`."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

_PARTS = ("networks", "head", "examples")


@dataclass(frozen=True)
class Starter:
    """The context networks, the head that was trained on their output, and the rows that it was trained on.

    A site's own training builds on the head, and keeps some of those rows.
    """

    networks: bytes
    head: bytes
    examples: bytes
    record: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        parts = {part: (folder / f"{part}.safetensors").read_bytes() for part in _PARTS}
        return cls(**parts, record=json.loads((folder / "starter.json").read_bytes()))

    def sha256(self) -> str:
        return hashlib.sha256(self.networks + self.head).hexdigest()

    def write(self, folder: Path) -> None:
        for part in _PARTS:
            (folder / f"{part}.safetensors").write_bytes(getattr(self, part))
        (folder / "starter.json").write_text(json.dumps(self.record, indent=2) + "\n")
