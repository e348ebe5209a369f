"""A module's state is watched wherever it is installed, and however it is reached."""

import importlib
import smtplib
from unittest import mock

from tests.guard.support import burn, early_or_late, often_or_once, run

LEDGER = """
    entries = {}

    def enter(key):
        entries[key] = True
"""


@often_or_once
def test_a_modules_container_gets_every_entry(module_from, chosen):
    ledger = module_from(LEDGER)
    run(lambda i: burn(i) in chosen and ledger.enter(i))
    assert list(ledger.entries) == list(chosen)


@often_or_once
def test_a_modules_rebound_global_gets_every_update(module_from, chosen):
    till = module_from("""
        takings = 0

        def ring_up(amount):
            global takings
            takings += amount
    """)
    run(lambda i: burn(i) in chosen and till.ring_up(i))
    assert till.takings == sum(chosen)


@often_or_once
def test_a_closure_made_in_a_module_keeps_its_changes(module_from, chosen):
    audit = module_from("""
        def flagged(run, is_suspect):
            suspects = set()
            run(lambda i: is_suspect(i) and suspects.add(i))
            return suspects
    """)
    assert audit.flagged(run, lambda i: burn(i) in chosen) == set(chosen)


@early_or_late
def test_a_modules_counter_gives_no_number_twice(module_from, chosen):
    tickets = module_from("""
        from itertools import count

        _serials = count(100)

        def issue():
            return next(_serials)
    """)
    issued = run(lambda i: burn(i) in chosen and tickets.issue())
    assert [*filter(None, issued), tickets.issue()] == list(range(100, 101 + len(chosen)))


@often_or_once
def test_state_behind_a_relative_import_in_the_function_is_kept(module_from, chosen):
    ledger = module_from(LEDGER, "ledger")
    clerk = module_from("""
        def file_away(key):
            from .ledger import enter
            enter(key)
    """)
    run(lambda i: burn(i) in chosen and clerk.file_away(i))
    assert list(ledger.entries) == list(chosen)


@often_or_once
def test_state_of_a_plugin_that_is_found_by_name_is_kept(module_from, chosen):
    ledger = module_from(LEDGER)
    name = ledger.__name__
    run(lambda i: burn(i) in chosen and importlib.import_module(name).enter(i))
    assert list(ledger.entries) == list(chosen)


@often_or_once
def test_a_mock_in_a_library_records_every_call(chosen):
    with mock.patch.object(smtplib, "quoteaddr") as patched:
        run(lambda i: burn(i) in chosen and bool(smtplib.quoteaddr(i)))
    assert patched.call_args_list == [mock.call(i) for i in chosen]
