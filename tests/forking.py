"""`lungmark` as a process of its own, without the seconds that importing PyTorch and the rest would take.

Each is forked from one process that has imported them, by `shortcuts/preloaded.py`.
"""

import multiprocessing
import os
import signal
import subprocess
import sys

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["preloaded"])


class Forked:
    """Like `subprocess.Popen`, but `stdout` and `stderr` are the paths of files to append to."""

    def __init__(self, arguments, *, env, cwd, stdout, stderr):
        self.args = ["lungmark", *map(str, arguments)]
        self._process = FORKS.Process(target=_run, args=(self.args, env, cwd, stdout, stderr))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(command, environment, folder, stdout, stderr):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for path, stream in ((stdout, sys.stdout), (stderr, sys.stderr)):
        with path.open("a") as file:
            os.dup2(file.fileno(), stream.fileno())
    sys.argv = command

    from lungmark.cli import main

    main()
