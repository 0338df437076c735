import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Inspect(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        picture = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = f"inspected {len(picture)} bytes in {os.environ['TAPPET_ZONE']}\n".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


# In a container, calls arrive on its own network, which nothing else can reach.
ThreadingHTTPServer(("", int(os.environ["PORT"])), Inspect).serve_forever()
