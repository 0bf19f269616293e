"""A web server with fixed pages."""

from support.loopback import Loopback, Response


class Pages(Loopback):
    def __init__(self, pages):
        """`pages` maps a path to its bytes."""
        self.pages = pages

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    def answer(self, call):
        if call.path not in self.pages:
            return Response(status=404)
        return Response(body=self.pages[call.path], headers={"Content-Type": "text/html"})
