"""A keep-alive HTTP server on loopback, which answers each request with its path."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOST = "127.0.0.1"
LATENCY = 0.008


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    # One write for each response, or delayed acknowledgements add 40 ms to it.
    wbufsize = -1

    def do_GET(self) -> None:
        # Clients that share a connection mix up their responses only if they wait together.
        time.sleep(LATENCY)
        body = self.path.removeprefix("/").encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serving() -> Iterator[str]:
    """The server's `host:port`. It has its own process, so the client gains no threads."""
    with subprocess.Popen(
        [sys.executable, "-I", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        assert process.stdout
        try:
            yield f"{HOST}:{int(process.stdout.readline())}"
        finally:
            process.kill()


if __name__ == "__main__":
    server = ThreadingHTTPServer((HOST, 0), Echo)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    # Ends with the client, even if that is killed.
    sys.stdin.read()
