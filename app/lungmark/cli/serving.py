"""Running the server and workers."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Annotated

import typer

from lungmark.cli.terminal import open_site, output
from lungmark.problems import Conflict

_RESTART_AFTER_S = 1

log = logging.getLogger(__name__)


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: str = "127.0.0.1",
    worker: Annotated[bool, typer.Option(help="Run a background worker beside the server.")] = True,
) -> None:
    """Start the web application."""
    import uvicorn

    from lungmark.accounts import passwords
    from lungmark.core.logs import start_logging
    from lungmark.web import create_app

    start_logging()
    listener = _listen(host, port)
    site = open_site()
    site.clear_abandoned_scratch()
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    output.print(f"Lungmark is at {address}, with its data in {site.settings.data_dir}")
    with site.transaction() as db:
        link = passwords.new_link(db, None) if passwords.needs_first_admin(db) else None
    if link:
        link = (site.settings.origin or address) + link
        output.print(
            f"Set up the first admin with this one-time link:\n\n    {link}\n",
            style="bold",
        )
    # No access log: addresses hold what was searched for, which is patients' names.
    config = uvicorn.Config(
        create_app(site),
        access_log=False,
        log_config=None,
        server_header=False,
        forwarded_allow_ips=[str(each) for each in site.settings.trusted_proxies],
        timeout_graceful_shutdown=10,
    )
    # A thread that holds a database lock gives way at each query, and would wait 5 ms to go on.
    sys.setswitchinterval(0.0005)
    # uvicorn raises the signal again once it has stopped, which would leave the worker no time to.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _child_worker() if worker else nullcontext(), suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def worker(
    listener: Annotated[bool, typer.Option(help="Not for a worker that no PACS can reach.")] = True,
    child: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run a further background worker, for analysis and training."""
    stop = threading.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: stop.set())

    def stop_with_parent() -> None:
        sys.stdin.read()
        stop.set()

    if child:
        threading.Thread(target=stop_with_parent, daemon=True).start()

    # On a machine that it shares with a server, readers come first.
    os.nice(10)

    from lungmark.core.logs import start_logging
    from lungmark.worker import run_worker

    start_logging()
    run_worker(open_site(), stop, listens=listener)
    # A job in hand has been passed on, and must not hold up the exit.
    os._exit(0)


@contextmanager
def _child_worker() -> Iterator[None]:
    """A worker in a process of its own, so that its work never slows a page; restarted if it dies.

    It stops when its standard input closes, which happens however the server ends.
    """
    reader, writer = os.pipe()
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            command = [sys.executable, "-P", "-m", "lungmark", "worker", "--child"]
            status = subprocess.call(command, stdin=reader)
            if not stopping.wait(_RESTART_AFTER_S):
                log.warning("The worker ended with status %d; starting another", status)

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        os.close(writer)
        supervisor.join()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Conflict(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from error
