import hmac
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

KEY = Path(os.environ["TAPPET_SECRETS"], "signing-key").read_bytes()


class Invoice(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        invoice = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = f"signed {hmac.new(KEY, invoice, 'sha256').hexdigest()}\n".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Invoice).serve_forever()
