"""Runs a fold, here or on a cluster."""

from collections.abc import Sequence
from typing import Any

from pymr._driver.merging import Fold, Part, merge_here
from pymr._io.opening import opener
from pymr._jobs.options import Options


def fold(how: Fold[Part], inputs: Sequence[Any], options: Options) -> Part:
    if options.is_cluster and how.merges_anywhere:
        from pymr._driver.tree import merge_on_cluster

        return merge_on_cluster(how, inputs, options)
    source = opener(inputs, is_lazy=True, uses=how.uses, threads=options.given_threads)()
    return merge_here(how, source, options, is_from_the_start=True)
