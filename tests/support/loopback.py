"""A web server on the loopback that notes every request."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.requestline, self.headers))
        body = self.server.pages.get(self.path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@contextmanager
def serving(pages):
    """`pages` maps a path to its bytes. The server has `url` and `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.pages, server.requests, server.url = pages, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
