"""The networks take seconds over a chest, and the tests show them the same few again and again.

So a test's processes take a close look at fewer objects, and share what the networks said of each scan.
Python imports this file at start where its folder is on PYTHONPATH. The tests of `detect.context` take no
shortcut.
"""

import hashlib
import os
import pickle
import sys
from importlib.machinery import PathFinder
from pathlib import Path

DESCRIBING = "lungmark.detect.context.describing"


def take_shortcuts(describing, patch=setattr):
    judging, describe = sys.modules["lungmark.detect.context.judging"], describing.Describer.with_planes

    def remembering(self, volume, lungs):
        weights = b"".join(each.cpu().numpy().tobytes() for each in self.networks.state_dict().values())
        key = hashlib.sha256(f"{volume.geometry} {volume.sha256()}".encode() + weights).hexdigest()
        path = Path(os.environ["DESCRIBED_SCANS"], key)
        if not path.exists():
            draft = path.with_suffix(f".{os.getpid()}-{id(volume)}")
            draft.write_bytes(pickle.dumps(describe(self, volume, lungs)))
            draft.replace(path)
        return pickle.loads(path.read_bytes())

    patch(judging, "SHORTLIST", 150)
    patch(judging, "OBJECTS", 40)
    patch(describing.Describer, "with_planes", remembering)


class OnceImported:
    """Importing PyTorch here would slow the commands that never need it."""

    def find_spec(self, name, path, target=None):
        if name != DESCRIBING:
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), take_shortcuts(module))
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, OnceImported())
