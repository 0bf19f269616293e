"""Runs inside the sandbox, before the command: opens ports on its loopback and hands them out.

citriage then answers on those ports from outside, so nothing has to relay inside. This file is run
as a script, and may import the standard library alone.
"""

import socket
import sys


def hand_out(channel: socket.socket, ports: list[int]) -> None:
    listeners = [socket.create_server(("127.0.0.1", port), backlog=512) for port in ports]
    socket.send_fds(channel, [b"."], [listener.fileno() for listener in listeners])


if __name__ == "__main__":
    hand_out(socket.socket(fileno=int(sys.argv[1])), [int(port) for port in sys.argv[2:]])
