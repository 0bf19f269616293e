"""The one way out of the sandbox: an HTTP proxy that connects only where `egress` allows."""

import base64
import selectors
import socket
import threading
from contextlib import suppress
from ipaddress import ip_address
from typing import Self
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import psutil

from citriage.sandbox.egress import LOOPBACK_NAMES, PROXY_PORT, Address, Egress, Endpoint, refusal

MAX_HEAD_BYTES = 2**16
MAX_CONNECTIONS = 256
CONNECT_SECONDS = 30
HOP_HEADERS = (b"connection:", b"proxy-connection:", b"proxy-authorization:", b"keep-alive:")


class Refused(Exception):
    def __init__(self, status: str, reason: str) -> None:
        super().__init__(f"citriage's sandbox {reason}")
        self.status = status


class Proxy:
    """Serves the listening sockets that `bridge` sends down `channel`, until it is left."""

    def __init__(self, egress: Egress) -> None:
        self.egress = egress
        self.refusals: set[str] = set()
        self._channel, self.channel = socket.socketpair()
        self._room = threading.Semaphore(MAX_CONNECTIONS)
        self._open: set[socket.socket] = set()
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        # Clients send no loopback request to a proxy, so an index there gets its own port inside.
        self._forwarded = {
            port: host for host, port in egress.trusted if host in LOOPBACK_NAMES and port > 1023
        }

    @property
    def ports(self) -> list[int]:
        return [PROXY_PORT, *self._forwarded]

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self.channel.close()
        for connection in [self._channel, *self._open]:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._channel.close()

    def _listen(self) -> None:
        listeners = [socket.socket(fileno=number) for number in socket.recv_fds(self._channel, 1, 250)[1]]
        with selectors.DefaultSelector() as selector:
            for source in (self._channel, *listeners):
                selector.register(source, selectors.EVENT_READ, source)
            while self._channel not in (ready := [key.data for key, _ in selector.select()]):
                for listener in ready:
                    self._accept(listener)
        for listener in listeners:
            listener.close()

    def _accept(self, listener: socket.socket) -> None:
        if not self._room.acquire(timeout=0.1):
            return
        try:
            client, _ = listener.accept()
        except OSError:
            self._room.release()
            return
        threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError), client:
            port = client.getsockname()[1]
            try:
                with (
                    self._dial(client)
                    if port == PROXY_PORT
                    else _connect([self._forwarded[port]], port) as server
                ):
                    self._relay(client, server)
            except Refused as refused:
                client.sendall(f"HTTP/1.1 {refused.status}\r\nConnection: close\r\n\r\n{refused}\n".encode())
        self._room.release()

    def _dial(self, client: socket.socket) -> socket.socket:
        """Reads the request, and returns a connection on which it has been passed on."""
        request = Request(client)
        upstream = self._upstream(request)
        addresses = self._permitted(request.endpoint, must_resolve=upstream is None)
        if upstream:
            server = _connect([upstream.hostname or ""], upstream.port or 80)
            server.sendall(request.for_proxy(upstream))
            return server
        server = _connect(addresses, request.endpoint[1])
        if request.is_tunnel:
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        server.sendall(request.for_server())
        return server

    def _upstream(self, request: "Request") -> SplitResult | None:
        url = self.egress.proxies.get("https" if request.is_tunnel else "http")
        if not url or proxy_bypass_environment(request.url.netloc, self.egress.proxies):
            return None
        return urlsplit(url if "://" in url else f"http://{url}")

    def _permitted(self, endpoint: Endpoint, *, must_resolve: bool) -> list[str]:
        """The name is resolved once, and only the addresses judged here are dialled."""
        host, port = endpoint
        try:
            addresses = [str(row[4][0]) for row in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
        except (OSError, UnicodeError) as error:
            if must_resolve:
                raise Refused("502 Bad Gateway", f"could not resolve host {host}") from error
            return []  # behind a proxy, often only the proxy knows outside names
        own = _own_addresses()
        reason = next(filter(None, (refusal(ip_address(address), own) for address in addresses)), None)
        if reason and endpoint not in self.egress.trusted:
            refused = Refused("403 Forbidden", f"refused a connection to {host}:{port}, which is {reason}")
            self.refusals.add(str(refused))
            raise refused
        return addresses

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        self._open |= {client, server}
        if not self._over.is_set():
            sending = threading.Thread(target=_pump, args=[client, server], daemon=True)
            sending.start()
            _pump(server, client)
            sending.join()
        self._open -= {client, server}


class Request:
    def __init__(self, client: socket.socket) -> None:
        head, _, self.rest = _read_head(client).partition(b"\r\n\r\n")
        self.line, *headers = head.split(b"\r\n")
        self.headers = [header for header in headers if not header.lower().startswith(HOP_HEADERS)]
        try:
            self.method, target, self.version = self.line.decode("ascii").split(" ")
            self.is_tunnel = self.method == "CONNECT"
            self.url = urlsplit(f"http://{target}" if self.is_tunnel else target)
            self.endpoint = (self.url.hostname or "", self.url.port or 80)
        except ValueError as error:
            raise Refused("400 Bad Request", "cannot read this request") from error
        if self.url.scheme != "http" or not self.url.hostname:
            raise Refused("400 Bad Request", "takes only CONNECT, or a request for a whole http URL")

    def for_server(self) -> bytes:
        path = self.url._replace(scheme="", netloc="", path=self.url.path or "/").geturl()
        return self.rest if self.is_tunnel else self._message(f"{self.method} {path} {self.version}".encode())

    def for_proxy(self, proxy: SplitResult) -> bytes:
        login = base64.b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode())
        return self._message(self.line, *([b"Proxy-Authorization: Basic " + login] if proxy.username else []))

    def _message(self, *first: bytes) -> bytes:
        """One request to a connection, since the next might be for another host."""
        closing = [] if self.is_tunnel else [b"Connection: close"]
        return b"\r\n".join([*first, *self.headers, *closing, b"", self.rest])


def _read_head(client: socket.socket) -> bytes:
    received = b""
    while b"\r\n\r\n" not in received:
        chunk = client.recv(MAX_HEAD_BYTES)
        if not chunk or len(received) > MAX_HEAD_BYTES:
            raise Refused("400 Bad Request", f"wants a request's head within {MAX_HEAD_BYTES} bytes")
        received += chunk
    return received


def _connect(addresses: list[str], port: int) -> socket.socket:
    failure = None
    for address in addresses:
        try:
            server = socket.create_connection((address, port), CONNECT_SECONDS)
        except OSError as error:
            failure = error
        else:
            server.settimeout(None)
            return server
    raise Refused("502 Bad Gateway", f"could not connect: {failure}")


def _pump(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while chunk := source.recv(2**18):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _own_addresses() -> set[Address]:
    assigned = (entry for entries in psutil.net_if_addrs().values() for entry in entries)
    internet = (socket.AF_INET, socket.AF_INET6)
    return {ip_address(entry.address.partition("%")[0]) for entry in assigned if entry.family in internet}
