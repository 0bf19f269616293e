"""`citriage serve`."""

import argparse
import logging
import os
import socket
import sys
import time
from contextlib import ExitStack

from citriage.cli.launch import connect, enter_home
from citriage.cli.options import between
from citriage.deployments import children
from citriage.errors import InputError, ServiceError
from citriage.home import home
from citriage.operator import load_operator, pin_operator_file
from citriage.state.folder import local_store
from citriage.state.store import Busy
from citriage.text import printable
from citriage.unattended import access
from citriage.unattended.access import API_CREDENTIAL, API_URL, WEBHOOK_SECRET

LOOPBACK = "127.0.0.1"
CHECK_SECONDS = 0.5


def configure(parser: argparse.ArgumentParser) -> None:
    add, port = parser.add_argument, between(int, 0, 65535)
    add("--host", default=LOOPBACK, help="where Prefect's API and UI listen (%(default)s)")
    add("--port", type=port, default=4200, help="their port (%(default)s)")
    add("--webhook-host", default=LOOPBACK, metavar="HOST", help="where the receiver listens (%(default)s)")
    add("--webhook-port", type=port, default=4280, metavar="PORT", help="its port (%(default)s)")
    add("--parallel", type=between(int, 1, 64), default=4, metavar="N",
        help="how many triages and reviews run at once (%(default)s)")  # fmt: skip
    only = parser.add_mutually_exclusive_group().add_argument
    only(
        "--receiver-only", action="store_true", help="leave the deployments to the workers of PREFECT_API_URL"
    )
    only("--once", action="store_true", help="poll, triage what is due, and end; nothing else is started")


def main(options: argparse.Namespace) -> int:
    pin_operator_file()
    load_operator()
    if options.once:
        return _poll_once()
    logging.getLogger("citriage.serve").addHandler(logging.StreamHandler())
    with ExitStack() as held:
        try:
            held.enter_context(local_store().lock("serve", wait=False))
        except Busy:
            raise InputError(f"another `citriage serve` is using {home()}") from None
        try:
            _serve(options, held)
        except KeyboardInterrupt:
            print("Stopping.", file=sys.stderr)
    return 0


def _serve(options: argparse.Namespace, held: ExitStack) -> None:
    has_server = access.names_other_server()
    if options.receiver_only and not has_server:
        raise InputError(f"--receiver-only needs {API_URL}, the server where the deployments are")
    settings = {WEBHOOK_SECRET: access.secret(WEBHOOK_SECRET, options.webhook_host)}
    if not has_server:
        settings[API_CREDENTIAL] = access.secret(API_CREDENTIAL, options.host)
        api = held.enter_context(_listen(options.host, options.port, "--port"))
        settings[API_URL] = f"{_address(api)}/api"
    webhooks = held.enter_context(_listen(options.webhook_host, options.webhook_port, "--webhook-port"))
    access.adopt(settings)
    enter_home()
    started = [] if has_server else [held.enter_context(_server(api))]
    connect()
    from citriage.deployments import service

    running = service.Service(held, started)
    running.listen(webhooks)
    if not options.receiver_only:
        running.run_deployments(options.parallel)
    running.sort()
    print(f"Prefect:  {os.environ[API_URL].removesuffix('/api')}", f"Webhooks: {_address(webhooks)}/github",
          f"Secrets:  {access.secrets_file()}", sep="\n", flush=True)  # fmt: skip
    while True:
        running.check()
        time.sleep(CHECK_SECONDS)


def _server(listener: socket.socket) -> "children.Child":
    defaults = {
        "PREFECT_SERVER_UI_API_URL": "/api",  # so that the UI works through a tunnel or a proxy too
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home() / "ui"),  # and not in the installed package
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
    }
    fixed = {
        "PREFECT_SERVER_API_AUTH_STRING": os.environ[API_CREDENTIAL],
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "ERROR",  # its faults show nowhere else
    }
    env = defaults | dict(os.environ) | fixed
    return children.Child("the Prefect server", children.SERVER, listener, env)


def _listen(host: str, port: int, option: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise InputError(f"cannot listen on {host!r}, {option} {port}: {error.strerror}") from error


def _address(listener: socket.socket) -> str:
    """As this machine reaches it."""
    bound, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(bound, bound)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _poll_once() -> int:
    connect()
    from citriage.cli.live import live_progress
    from citriage.flows import poll

    with live_progress():
        state = poll.poll(inline=True, return_state=True)
    if not state.is_completed():
        raise ServiceError(printable(str(state.message)))
    print(state.message)
    return 0
