"""What a fold is, and how one process runs it: chunks give parts, and those merge in order."""

from contextlib import closing
from typing import Generic, TypeVar

from pymr._driver import loop
from pymr._io.chunks import Chunk
from pymr._io.dataset import Use
from pymr._io.source import Source
from pymr._jobs.failures import FailurePolicy
from pymr._jobs.job import Job, Outcome, Seeder
from pymr._jobs.options import Options

Part = TypeVar("Part")


class Fold(Generic[Part]):
    """Where the items are split must not change the result.

    `is_from_the_start` says that the total begins at the first item, so that steps whose order
    matters may be taken.
    """

    job: Job
    # One for each input.
    uses: tuple[Use, ...] = (Use.ITEM,)
    # Whether runs of parts may be merged on other machines.
    merges_anywhere = True
    may_stop_early = False
    # Whether those machines each take a share of the keys.
    is_shared_out = False

    def prepare(self, policy: FailurePolicy, seeder: Seeder | None) -> None:
        """Before it is run."""
        self.job.policy = policy
        if seeder and not self.job.is_thread_safe:
            # A cluster's workers do not know where their pieces stand in the input.
            self.job.seeder, self.merges_anywhere = seeder, False

    def start(self, is_from_the_start: bool) -> Part:
        raise NotImplementedError

    def interpret_onto(
        self, total: Part, is_from_the_start: bool, chunk: Chunk, seconds: float, credit: float
    ) -> Outcome:
        """For the items that come next after `total`, which may take them in at once."""
        return self.job.interpret(chunk, seconds, credit)

    def part_of(self, outcome: Outcome) -> Part | None:
        return outcome.results if outcome.done else None

    def merge(self, total: Part, later: Part, is_from_the_start: bool) -> Part:
        """It may reuse either."""
        raise NotImplementedError

    def is_decided(self, total: Part) -> bool:
        """Whether no later item could change the result."""
        return False

    def packed(self, total: Part, is_from_the_start: bool) -> Part:
        """As small as it can be, since it is about to travel."""
        return total

    def shares(self, total: Part, piece: int, count: int) -> list[Part]:
        """The total of that piece of the input, in `count` shares."""
        return [total]

    def joined(self, shares: list[Part]) -> Part:
        return shares[0]


def merge_here(how: Fold[Part], source: Source, options: Options, is_from_the_start: bool) -> Part:
    job, total = how.job, how.start(is_from_the_start)
    if not (job.is_worth_moving or job.also_calls or options.is_local):
        # An engine is for the user's function, and there is none.
        options = Options(options.given_workers, options.chunksize, options.progress)
    # With no function to call, a whole column goes to the core at once.
    is_lazy = how.may_stop_early or job.is_worth_moving

    def in_turn(chunk: Chunk, seconds: float, credit: float) -> Outcome:
        return how.interpret_onto(total, is_from_the_start, chunk, seconds, credit)

    with closing(loop.outcomes(job, source, options, is_lazy, in_turn=in_turn)) as outcomes:
        for outcome in () if how.is_decided(total) else outcomes:
            if (part := how.part_of(outcome)) is not None:
                total = how.merge(total, part, is_from_the_start)
            if how.is_decided(total):
                break
            if outcome.error is not None:
                raise outcome.error
    return total
