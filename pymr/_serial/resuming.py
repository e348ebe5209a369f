"""A plain loop's use of a checkpoint, one item at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pymr._checkpoints.checkpoint import Checkpoint
from pymr._columns.packing import as_list
from pymr._jobs.saving import Saving
from pymr._serial.calling import Call, Caller


@contextmanager
def resuming(call: Caller, saving: Saving, star: bool) -> Iterator[Call]:
    with Checkpoint(saving, call.as_a_job(star), is_here=True) as checkpoint:

        def result_for(row: tuple[Any, ...]) -> Any:
            position = checkpoint.ledger.end
            span = range(position, position + 1)
            checkpoint.inputs.enter_row(row)
            if position in checkpoint.next_saved(position):
                call.pass_over()
                checkpoint.verify(span)
                checkpoint.look(is_forced=True)
                return as_list(checkpoint.restore(span))[0]
            result = call(row[0] if star else row)
            checkpoint.inputs.check_row()
            if call.last_failed != position:
                checkpoint.save(span, [result])
            checkpoint.ledger.forget(position, position + 1)
            checkpoint.keep_up()
            return result

        yield result_for
