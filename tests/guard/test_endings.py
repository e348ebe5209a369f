"""However a job ends, its items clean up and the caller can go on or exit."""

import os
import signal
import time
import traceback
from pathlib import Path

import pytest

from tests.engines.support import eventually
from tests.guard.support import ITEMS, LATE, burn, in_new_process, run


def hold_a_lease(i, meanwhile=lambda: None):
    """Holds a file until it is interrupted."""
    lease = Path(f"lease-{i}")
    try:
        lease.touch()
        meanwhile()
        time.sleep(10)
    finally:
        lease.unlink(missing_ok=True)


def test_finally_runs_in_items_that_an_error_cuts_short():
    caller = os.getpid()

    def process(i):
        if burn(i) == LATE // 2:
            if os.getpid() != caller:
                # Fails while the other worker is in the middle of a later item.
                eventually(os.listdir, seconds=2)
            raise LookupError(i)
        if i > LATE // 2:
            hold_a_lease(i)

    with pytest.raises(LookupError):
        run(process)
    assert os.listdir() == []


def test_finally_runs_after_ctrl_c():
    caller = os.getpid()

    def process(i):
        if burn(i) == LATE:
            hold_a_lease(i, meanwhile=lambda: os.kill(caller, signal.SIGINT))

    with pytest.raises(KeyboardInterrupt):
        run(process)
    assert os.listdir() == []


def test_a_late_errors_frames_point_at_real_instructions():
    def look_up(i):
        return {}[i] if burn(i) == LATE else i

    with pytest.raises(KeyError) as caught:
        run(look_up)
    # IPython and pdb find their place in a frame by its instruction.
    entry = caught.tb
    while entry:
        assert 0 <= entry.tb_lasti < len(entry.tb_frame.f_code.co_code)
        entry = entry.tb_next
    last = traceback.extract_tb(caught.tb)[-1]
    assert (last.name, last.line) == ("look_up", "return {}[i] if burn(i) == LATE else i")


def test_a_script_exits_with_an_imap_unfinished():
    printed = in_new_process("""
        import itertools
        pending = pymr.imap(lambda i: burn(i), range(20_000), workers=2)
        print(sum(itertools.islice(pending, 150)))
    """)
    assert printed == str(sum(range(150)))


def reap_any_child(*_):
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        pass


@pytest.mark.parametrize("handler", [signal.SIG_IGN, reap_any_child], ids=["ignored", "handled"])
def test_a_job_ends_well_where_the_program_reaps_its_own_children(handler):
    previous = signal.signal(signal.SIGCHLD, handler)
    try:
        assert run(lambda i: burn(i)) == list(ITEMS)
    finally:
        signal.signal(signal.SIGCHLD, previous)
