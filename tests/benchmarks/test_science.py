"""pymr gives the loop's bits on each of the scientists' jobs."""

import dataclasses

import pytest

from benchmarks.science import trials
from benchmarks.science.jobs import JOBS


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_job_gives_the_loops_results_and_output(job, monkeypatch):
    monkeypatch.setattr(trials, "WARM_SECONDS", 0)
    assert trials.trial(dataclasses.replace(job, items=lambda: job.items()[:3])).is_exact
