"""Looking at a chest takes seconds, and the tests show the same few again and again.

So a test's processes take the `SHORTCUTS`: they do less of what is merely repeated, and share what has been
worked out of each scan. Python imports this file at start where its folder is on PYTHONPATH. The tests of
the algorithms themselves, in `imaging`, `learn` and `detect`, take none unless they ask.
"""

import hashlib
import os
import pickle
import sys
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path


def remembered(function):
    """Worked out once in a test run for equal arguments, by whichever process asks first."""

    def recall(*arguments):
        from filelock import FileLock

        key = hashlib.sha256(b"".join(map(_digest, arguments))).hexdigest()
        path = Path(os.environ["REMEMBERED_RESULTS"], f"{function.__name__}-{key}")
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                # A test may kill this process halfway through the writing.
                (draft := path.with_suffix(".draft")).write_bytes(pickle.dumps(function(*arguments)))
                draft.replace(path)
        return pickle.loads(path.read_bytes())

    return recall


def _digest(argument):
    """Of a volume, a describer or a mask."""
    if hasattr(argument, "geometry"):
        return f"{argument.geometry} {argument.sha256()}".encode()
    if hasattr(argument, "networks"):
        return b"".join(_digest(each.cpu().numpy()) for each in argument.networks.state_dict().values())
    return hashlib.sha256(argument.tobytes()).digest()


def _search_fewer_peaks(candidates, patch):
    patch(candidates, "_MOST_PER_SCALE", 800)


def _judge_fewer_objects(judging, patch):
    patch(judging, "SHORTLIST", 80)
    patch(judging, "OBJECTS", 30)


def _train_more_briefly(fitting, patch):
    patch(fitting, "Network", partial(fitting.Network, steps=100))


def _resample_less(comparison, patch):
    patch(comparison, "_RESAMPLES", 200)


def _make_coarser_chests(demo, patch):
    # Fewer slices would be too thick to be analysed without a limitation.
    patch(demo, "make_phantom", partial(demo.make_phantom, matrix=192))


def _remembering(name, inside=None):
    def shortcut(module, patch):
        owner = getattr(module, inside) if inside else module
        patch(owner, name, remembered(getattr(owner, name)))

    return shortcut


SHORTCUTS = {
    "lungmark.demo.service": _make_coarser_chests,
    "lungmark.detect.comparison": _resample_less,
    "lungmark.detect.context.candidates": _search_fewer_peaks,
    "lungmark.detect.context.describing": _remembering("with_planes", inside="Describer"),
    "lungmark.detect.context.judging": _judge_fewer_objects,
    "lungmark.detect.describers": _remembering("describe_blocks"),
    "lungmark.detect.fitting": _train_more_briefly,
    "lungmark.detect.following": _remembering("register"),
    "lungmark.detect.scope": _remembering("segment_lungs"),
    "lungmark.reporting.registrations": _remembering("register"),
}


class OnceImported:
    """Importing PyTorch here would slow the commands that never need it."""

    def find_spec(self, name, path, target=None):
        if name not in SHORTCUTS:
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), SHORTCUTS[name](module, setattr))
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, OnceImported())
