"""State that no variable of the function holds: in C, in the interpreter, or in another thread."""

import contextvars
import ctypes
import decimal
import logging
import os
import signal
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.engines.support import eventually
from tests.guard.support import (
    ITEMS,
    LATE,
    N,
    burn,
    in_new_process,
    often_or_once,
    run,
    unless_refused,
)


@pytest.mark.parametrize("seed, draw", [("srand", "rand"), ("srand48", "lrand48")])
def test_a_generator_in_c_gives_the_loops_draws(seed, draw):
    libc = ctypes.CDLL(None)
    seed, draw = getattr(libc, seed), getattr(libc, draw)
    seed(7)
    expected = [draw() for _ in range(N + 1)]
    seed(7)
    assert [*run(lambda _: burn(draw())), draw()] == expected


def test_a_late_change_to_decimal_rounding_reaches_later_items_and_the_caller():
    def whole(i):
        if burn(i) == LATE:
            decimal.getcontext().rounding = decimal.ROUND_UP
        return int(decimal.Decimal("0.1").to_integral_value())

    with decimal.localcontext():
        assert run(whole) == [int(i >= LATE) for i in ITEMS]
        assert decimal.getcontext().rounding == decimal.ROUND_UP


def test_a_late_change_to_a_context_variable_reaches_later_items_and_the_caller():
    currency = contextvars.ContextVar("currency", default="GBP")

    def price(i):
        if burn(i) == LATE:
            currency.set("EUR")
        return currency.get()

    assert [*run(price), currency.get()] == ["GBP"] * LATE + ["EUR"] * (N + 1 - LATE)


@often_or_once
def test_exit_handlers_run_when_the_caller_exits(chosen):
    printed = in_new_process(f"""
        import atexit
        run(lambda i: burn(i) in {chosen} and bool(atexit.register(print, i)))
        print("exiting")
    """)
    assert printed.split() == ["exiting", *map(str, reversed(chosen))]


@often_or_once
def test_a_thread_that_an_item_starts_finishes_its_work(chosen):
    def upload(i):
        if burn(i) in chosen:
            threading.Timer(0.2, Path(f"sent-{i}").touch).start()

    run(upload)
    assert eventually(lambda: len(os.listdir()) == len(chosen), seconds=5)


@pytest.mark.parametrize("kind", ["trace", "profile"])
def test_a_debugger_or_profiler_sees_every_call(kind):
    install, previous = getattr(sys, f"set{kind}"), getattr(sys, f"get{kind}")()
    arguments = []

    def observed(i):
        return burn(i)

    def hook(frame, event, _):
        if event == "call" and frame.f_code is observed.__code__:
            arguments.append(frame.f_locals["i"])

    install(hook)
    try:
        run(observed)
    finally:
        install(previous)
    assert arguments == list(ITEMS)


@often_or_once
def test_a_log_filter_sees_the_context_of_the_item_that_logs(chosen, request):
    order = contextvars.ContextVar("order", default="none")

    def stamp(record):
        record.msg = f"{record.msg}-{order.get()}"
        return True

    def ship(i):
        token = order.set(burn(i))
        if i in chosen:
            logging.getLogger("shipping").warning("shipped")
        order.reset(token)

    handler = logging.FileHandler("shipping.log")
    handler.addFilter(stamp)
    logging.getLogger("shipping").addHandler(handler)
    request.addfinalizer(handler.close)
    request.addfinalizer(lambda: logging.getLogger("shipping").removeHandler(handler))
    run(ship)
    assert Path("shipping.log").read_text().split() == [f"shipped-{i}" for i in chosen]


def test_an_item_sees_a_flag_that_another_thread_sets():
    gate = SimpleNamespace(is_open=False)

    def open_on_request():
        gate.is_open = eventually(Path("knock").exists)

    def enter(i):
        if burn(i) == LATE:
            Path("knock").touch()
            return eventually(lambda: gate.is_open, seconds=3)

    keeper = threading.Thread(target=open_on_request)
    keeper.start()
    with unless_refused():
        assert run(enter)[LATE]
    keeper.join()


def test_an_item_sees_a_flag_that_a_signal_handler_sets(request):
    config = SimpleNamespace(is_reloaded=False)
    caller = os.getpid()

    def reload(i):
        if burn(i) == LATE:
            os.kill(caller, signal.SIGUSR1)
            return eventually(lambda: config.is_reloaded, seconds=3)

    previous = signal.signal(signal.SIGUSR1, lambda *_: setattr(config, "is_reloaded", True))
    request.addfinalizer(lambda: signal.signal(signal.SIGUSR1, previous))
    with unless_refused():
        assert run(reload)[LATE]
