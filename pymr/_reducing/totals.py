"""Merges the tables of a keyed job's chunks, as they come."""

from contextlib import closing

from pymr._driver import loop
from pymr._io.source import Source
from pymr._jobs.options import Options
from pymr._reducing.tallies import MapperJob, Table, Tallied, Tally, may_hold_nan

# The merged table is shortened after this many pairs, or after a few for each of its keys.
_PAIRS_BETWEEN_SHORTENINGS = 1 << 20


def tallied(
    job: MapperJob, tally: Tally, source: Source, options: Options, is_from_the_start: bool
) -> Table:
    table: Table = {}
    pairs = 0
    with closing(loop.outcomes(job, source, options, is_lazy=True)) as outcomes:
        for outcome in outcomes:
            if outcome.error is not None:
                raise outcome.error
            part: Tallied = outcome.results
            # After pickling, a NaN key is another object until it is merged.
            if table or may_hold_nan(part.table):
                tally.merge(table, part.table)
            else:
                table = part.table
            pairs += part.pairs
            if pairs > max(_PAIRS_BETWEEN_SHORTENINGS, 4 * len(table)):
                tally.shorten(table, is_from_the_start)
                pairs = 0
    return table
