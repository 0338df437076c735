"""Greets its caller, one call at a time."""

import os
import signal
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit


class Hello(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name = parse_qs(urlsplit(self.path).query).get("name", ["world"])[0]
        body = f"hello {name}, from Python\n".encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    # A container's first process ignores any signal that it does not handle.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    HTTPServer(("", int(os.environ["PORT"])), Hello).serve_forever()
