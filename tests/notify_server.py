"""Receives what Apprise sends to a `json://` URL on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_down = self.path in self.server.down
        if not is_down:
            self.server.got.append((self.path, body))
        self.send_response(500 if is_down else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def notify_server():
    """`got` has each path and body. The paths in `down` fail."""
    with HTTPServer(("127.0.0.1", 0), _Receiver) as server:
        server.got, server.down = [], set()
        server.url = f"json://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
