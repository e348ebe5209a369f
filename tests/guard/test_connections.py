"""No two processes talk over one connection."""

import functools
import http.client
import os
import socket
from contextlib import closing

import httpx
import pytest
import requests
import urllib3

from benchmarks import echo
from tests.guard.support import ITEMS, burn, early_or_late, from_workers, run
from tests.support import where_auto_forks

TIMEOUT = 2


@pytest.fixture(scope="module")
def host():
    with echo.serving() as address:
        yield address


@where_auto_forks
def test_a_librarys_own_pool_reconnects_in_each_worker(host):
    def fetch(i):
        url = f"http://{host}/order-{burn(i)}"
        return urllib3.request("GET", url, timeout=TIMEOUT).data, os.getpid()

    assert from_workers(run(fetch)) == [b"order-%d" % i for i in ITEMS]


@early_or_late
def test_a_captured_pool_gives_each_item_its_own_response(host, chosen):
    def fetch(i):
        return pool.request("GET", f"http://{host}/{i}").data if burn(i) in chosen else None

    with urllib3.PoolManager(timeout=TIMEOUT) as pool:
        pool.request("GET", f"http://{host}/login")
        assert run(fetch) == [b"%d" % i if i in chosen else None for i in ITEMS]


@early_or_late
@pytest.mark.parametrize("make", [requests.Session, httpx.Client], ids=["requests", "httpx"])
def test_a_session_gives_each_item_its_own_response(host, make, chosen, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")

    def get(path):
        return session.get(f"http://{host}/{path}", timeout=TIMEOUT).text

    with make() as session:
        get("login")
        texts = run(lambda i: get(i) if burn(i) in chosen else None)
        assert texts == [str(i) if i in chosen else None for i in ITEMS]
        assert get("logout") == "logout"


@early_or_late
def test_a_cached_connection_works_for_a_function_that_hides_its_errors(host, chosen):
    connect = functools.cache(lambda: http.client.HTTPConnection(host, timeout=TIMEOUT))

    def get(path):
        try:
            connect().request("GET", f"/{path}")
            return connect().getresponse().read().decode()
        except (OSError, http.client.HTTPException):
            return "offline"

    with closing(connect()):
        get("login")
        texts = run(lambda i: get(i) if burn(i) in chosen else None)
        assert texts == [str(i) if i in chosen else None for i in ITEMS]
        assert get("logout") == "logout"


@early_or_late
def test_bytes_sent_to_a_bare_descriptor_arrive_once_and_in_order(chosen):
    ours, theirs = socket.socketpair()
    descriptor = ours.fileno()

    def report(i):
        if burn(i) in chosen:
            os.write(descriptor, bytes([i]))

    with ours, theirs:
        run(report)
        ours.sendall(b"\xff")
        assert theirs.recv(1024) == bytes([*chosen, 0xFF])
