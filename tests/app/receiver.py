"""A server on loopback that takes callbacks, and checks each with the specification's own library."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Receiver(ThreadingHTTPServer):
    """`status` chooses the answer from the path. A callback that is not signed with `secret` is not recorded."""

    def __init__(self, status=lambda path: 204, secret=SECRET):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.secret, self.calls = status, secret, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.settings = {"callback_hosts": self.host, "callback_secrets": secret}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def heard(self, job_id, status=None):
        return [call for call in self.calls if call["job"]["id"] == job_id and status in (None, call["status"])]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        job, status = Webhook(self.server.secret).verify(body, dict(self.headers)), self.server.status(self.path)
        self.server.calls.append({"job": job, "id": self.headers["webhook-id"], "path": self.path, "status": status})
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass
