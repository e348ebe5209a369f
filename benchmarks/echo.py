"""A keep-alive HTTP server on loopback, which answers each request with its path."""

import collections
import itertools
import random
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar

HOST = "127.0.0.1"
LATENCY = 0.008
MOST_FAULTS = 3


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


class Unreliable(Echo):
    """For some paths, the first few requests stall, fail or are cut off."""

    requests: ClassVar[dict[str, Iterator[int]]] = collections.defaultdict(itertools.count)

    def do_GET(self) -> None:
        earlier = next(self.requests[self.path])
        luck = random.Random(f"{self.path} {earlier}").random() if earlier < MOST_FAULTS else 1
        if luck < 0.01:
            threading.Event().wait()
        elif luck < 0.06:
            self.send_error(503)
        elif luck < 0.11:
            self.close_connection = True
            if luck < 0.08:
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n1")
        else:
            super().do_GET()


@contextmanager
def serving(handler: type[Echo] = Echo) -> Iterator[str]:
    """The server's `host:port`. It has its own process, so the client gains no threads."""
    with subprocess.Popen(
        [sys.executable, "-I", __file__, handler.__name__],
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
    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer((HOST, 0), globals()[sys.argv[1]])
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    # Ends with the client, even if that is killed.
    sys.stdin.read()
