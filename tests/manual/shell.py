"""A bash that has only a few tools of its own, and hands every other command to the test.

So `lungmark` can be forked instead of started afresh, and an example can install or start nothing unnoticed.
"""

import shutil
import socket
import subprocess

TOOLS = ("bash", "cat", "curl", "env", "grep", "openssl", "sleep")
_PRELUDE = r"""
set -eu
trap 'echo "Failed: $BASH_COMMAND" >&2' ERR
command_not_found_handle() {
  printf '%s\0' "$@" > "$DESK/words"
  env -0 > "$DESK/environment"
  echo >&$LINE
  read -u $LINE
  cat "$DESK/printed"
}
"""


def run_in_bash(script, folder, environment, handle):
    """Returns what it printed. `handle(words, environment)` returns what a command prints, or raises."""
    (desk := folder / "desk").mkdir()
    for tool in TOOLS:
        (desk / tool).symlink_to(shutil.which(tool))
    ours, theirs = socket.socketpair()
    with ours, theirs, (log := desk / "log").open("w") as output:
        bash = subprocess.Popen(
            [shutil.which("timeout"), "300", "bash", "-c", _PRELUDE + script],
            cwd=folder,
            env=environment | {"PATH": str(desk), "DESK": str(desk), "LINE": str(theirs.fileno())},
            pass_fds=[theirs.fileno()],
            stdout=output,
            stderr=output,
        )
        theirs.close()
        try:
            while ours.recv(1):
                words, variables = (
                    (desk / name).read_text().split("\0")[:-1] for name in ("words", "environment")
                )
                its_own = dict(each.split("=", 1) for each in variables) | {"PATH": environment["PATH"]}
                (desk / "printed").write_text(handle(words, its_own))
                ours.sendall(b"\n")
            assert bash.wait() == 0, log.read_text()[-2000:]
        finally:
            bash.terminate()
    return log.read_text()
