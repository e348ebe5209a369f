"""What the planner decides for items of a given cost. No test here reads the real clock."""

import pytest

from pymr._base.errors import PerformanceWarning
from pymr._io.chunks import Chunk
from pymr._plan.advice import TOO_CHEAP, TOO_SHORT
from pymr._plan.planner import FIRST_SLICE, LONGEST_SLICE
from pymr._plan.standing import Account, Standing
from pymr._plan.step import HandOver, Interpret, RunKernel, Share, Speculate
from tests.compiler.oracle import define
from tests.plan.simulation import FakeClock, Simulation
from tests.support import where_auto_forks

US, MS = 1e-6, 1e-3
LOOP = "def f(n):\n total = 0\n for i in range(n):\n  {}\n  total = i\n return total"
# Their cubes outgrow 64 bits.
LARGE = range(2**40, 2**40 + 5000)


@pytest.fixture
def cube():
    """A function that has no history."""
    return define("def f(x): return x * x * x")


def interpreted(f, xs, cost, **terms):
    return Simulation(f, xs, cost, may_compile=False, **terms)


def on_two(f, xs, cost, **terms):
    return interpreted(f, xs, cost, how={"workers": 2}, **terms)


# ---- Slices and windows ----


def test_slices_double_up_to_the_longest(cube):
    seconds = [step.seconds for step in interpreted(cube, range(3000), 0.1 * MS).steps]
    assert seconds[:3] == [FIRST_SLICE, 2 * FIRST_SLICE, 4 * FIRST_SLICE]
    assert seconds == sorted(seconds) and seconds[-2:] == [LONGEST_SLICE] * 2


def test_very_quick_items_run_to_the_end_after_one_slice(cube):
    assert len(interpreted(cube, range(50_000), 0.1 * US).steps) == 2


def test_a_progress_bar_hears_from_very_quick_items_too(cube):
    assert len(interpreted(cube, range(50_000), 0.1 * US, how={"progress": True}).steps) > 3


def test_a_lazy_jobs_window_doubles_while_it_is_quick(cube):
    sizes = interpreted(cube, range(2000), 0.1 * US, is_lazy=True).sizes
    assert sizes == [128, 256, 512, 1024, 80]


def test_a_lazy_jobs_window_stops_growing_once_it_is_slow(cube):
    run = Simulation(cube, range(2000), MS, 0.06 * MS, is_lazy=True, how={"engine": "native"})
    assert run.sizes == [128, 256, 512, 512, 512, 80]


# ---- Compiling ----


def test_a_short_job_is_not_compiled(cube):
    assert not Simulation(cube, range(1000), US).native


def test_a_long_job_is_timed_briefly_and_then_compiled(cube):
    run = Simulation(cube, range(10_000), MS)
    assert isinstance(run.steps[0], Interpret) and isinstance(run.steps[-1], RunKernel)
    assert run.native > 9990


def test_many_short_calls_end_up_compiled(cube):
    calls = [Simulation(cube, range(100), 50 * US).native for _ in range(40)]
    assert calls[0] == 0 and calls[-1] == 100


def test_a_kernel_is_not_started_for_less_work_than_that_costs(cube):
    Simulation(cube, range(1000), US, how={"engine": "native"})
    Simulation(cube, range(10), US)
    assert not Simulation(cube, range(10), US).native
    assert Simulation(cube, range(1000), US).native == 1000


def test_the_native_engine_compiles_at_once_and_the_serial_one_never(cube):
    assert Simulation(cube, range(3), US, how={"engine": "native"}).native == 3
    assert not Simulation(cube, range(500), MS, how={"engine": "serial"}).native


def test_a_translation_that_runs_out_of_time_waits_for_a_longer_job():
    f = define(LOOP.format(""))
    run = Simulation(f, range(50), 10 * MS, tick=1.0)
    assert not run.native and "too short to repay" in run.log.not_compiled
    assert not Simulation(f, range(50), 10 * MS).native
    assert Simulation(f, range(50), 1.0).native


def test_no_code_is_generated_for_a_loop_that_no_item_gets_through():
    run = Simulation(define(LOOP.format("globals()")), range(25), 10 * MS)
    assert not run.job.record.has_native_code and "globals" in run.log.not_compiled


# ---- Dropping a kernel ----


def test_a_kernel_that_is_slower_than_the_interpreter_is_dropped_at_the_second_strike(cube):
    run = Simulation(cube, range(2000), 10 * MS, 20 * MS, is_lazy=True)
    assert sum(isinstance(step, RunKernel) for step in run.steps) == 2
    assert "slower" in run.log.not_compiled


def test_a_kernel_that_numpy_beats_is_dropped_in_the_middle_of_its_batch():
    f = define("import numpy as np\ndef f(k): return np.sin(np.arange(20_000 + k)).sum()")
    for engine in ("native", "serial"):
        Simulation(f, range(4), MS, how={"engine": engine})
    run = Simulation(f, range(1000), MS, tick=1.0)
    assert "slower" in run.log.not_compiled and 0 < run.native < 1000


def test_one_pause_is_one_strike_however_many_batches_follow(cube):
    run = Simulation(cube, range(100), MS, how={"engine": "native"})
    bound = next(step.bound for step in run.steps if isinstance(step, RunKernel))
    bound.is_forced, run.job.record.seconds_per_item = False, MS
    clock, rest = FakeClock(), Chunk.whole(([],))
    account = Account(bound, run.job.record, Standing(run.job.record), 0.0, 300, clock)
    for seconds in (1.0, 0.05, 0.05):
        clock.now, account.settled = clock.now + seconds, account.settled + 100
        account.judge_speed(account.settled, rest)
    assert not account.is_dropped


def test_a_kernel_that_is_quicker_is_kept(cube):
    run = Simulation(cube, range(2000), 10 * MS, 9 * MS, is_lazy=True)
    assert run.native == 1999 and not run.log.not_compiled


def test_a_kernel_that_most_items_leave_rests_until_its_loss_is_made_up(cube):
    assert "outgrows 64 bits" in Simulation(cube, LARGE, MS, 0.1 * MS).log.not_compiled
    assert not Simulation(cube, range(100), MS).native
    assert Simulation(cube, range(1000), MS, how={"engine": "native"}).native == 1000
    assert 0 < Simulation(cube, range(5000), MS).native < 5000


def test_far_dearer_items_end_a_kernels_rest(cube):
    Simulation(cube, LARGE, MS, 0.1 * MS)
    assert Simulation(cube, range(100), 10 * MS).native > 90


def test_a_kernel_is_kept_if_only_the_first_items_leave_it(cube):
    assert Simulation(cube, [*LARGE, *[1] * 50_000], MS).native == 50_000


# ---- Leaving for workers ----


@where_auto_forks
def test_a_long_job_is_watched_and_then_goes_to_guarded_workers(cube):
    run = on_two(cube, range(1000), 10 * MS)
    assert type(run.departure) is Speculate and run.departure.placement.workers == 2
    assert run.steps[-2].observation and sum(run.sizes) == 2


@where_auto_forks
def test_the_first_of_a_few_items_is_watched():
    run = on_two(define("def f(x): return abs(x)"), range(8), 1.0)
    assert run.steps[0].observation and run.departure and run.sizes == [1]


@where_auto_forks
def test_the_caller_shares_a_short_job_that_workers_have_finished_before(cube):
    on_two(cube, range(100), 10 * MS).job.record.known.has_finished = True
    assert type(on_two(cube, range(100), 10 * MS).departure) is Share
    assert type(on_two(cube, range(1000), 10 * MS).departure) is Speculate


def test_a_job_that_could_not_repay_a_fork_stays(cube):
    run = on_two(cube, range(100), 0.1 * MS)
    assert not run.departure and run.log.not_parallel == TOO_SHORT


def test_items_that_cost_less_than_their_trip_stay(cube):
    run = on_two(cube, range(100_000), 0.4 * US)
    assert not run.departure and run.log.not_parallel == TOO_CHEAP


@where_auto_forks
def test_a_long_job_that_changes_its_state_stays_and_warns():
    f = define("seen = {}\ndef f(x):\n seen[x] = 1\n return x")
    with pytest.warns(PerformanceWarning, match="stays on one core.*seen"):
        assert not on_two(f, range(200), 10 * MS).departure


def test_thread_safe_code_goes_to_threads_unwatched(cube):
    run = on_two(cube, range(100), 0.1 * MS, traits={"is_thread_safe": True})
    assert type(run.departure) is HandOver and run.departure.placement.name == "threads"
    assert len(run.steps) == 2


def test_a_kernel_is_preferred_to_workers(cube):
    run = Simulation(cube, range(1000), 10 * MS, how={"workers": 2})
    assert run.native and not run.departure


def test_a_named_engine_takes_even_the_first_item(cube):
    (step,) = Simulation(cube, range(3), US, how={"engine": "fork"}).steps
    assert type(step) is HandOver and step.placement.name == "fork"
