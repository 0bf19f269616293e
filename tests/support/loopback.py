"""A small HTTP server for stand-ins."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    method: str
    path: str
    headers: dict
    body: bytes


@dataclass
class Response:
    status: int = 200
    body: object = b""
    """Bytes are sent as they are, anything else as JSON."""
    headers: dict = field(default_factory=dict)


HANG_UP = Response(status=0)


class Loopback:
    """Subclasses give `answer(call) -> Response`. Use as a context manager."""

    def __enter__(self):
        self.calls = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def _handler_for(service):
    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            call = Call(self.command, self.path, {name.lower(): v for name, v in self.headers.items()}, body)
            service.calls.append(call)
            response = service.answer(call)
            if response is HANG_UP:
                return
            content = (
                response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
            )
            self.send_response(response.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(content)} | response.headers
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        def handle(self):
            with suppress(ConnectionError):  # the caller was killed, or gave up
                super().handle()

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

        def log_message(self, *_):
            pass

    return Handler
