"""`pymr wordcount`: how often each word occurs."""

from argparse import Namespace

import pymr
from pymr._commands.output import Result
from pymr._commands.progress import Progress
from pymr._io.text_words import split_words


def run(args: Namespace, progress: Progress) -> Result:
    wanted = [_as_counted(word, args.normalize) for word in args.word or ()]
    words = pymr.words(args.files, args.normalize, encoding=args.encoding, errors=args.errors)
    counts = pymr.reduce_by_key("count", words, progress=progress.hand_over())
    rows = [(word, counts.get(word, 0)) for word in wanted] or counts.most_common(args.top)
    return Result(("word", "count"), rows)


def _as_counted(word: str, normalize: bool) -> str:
    pieces = split_words(word, normalize)
    if len(pieces) != 1:
        cause = " under --normalize" if normalize else ""
        raise ValueError(f"--word takes single words, but {word!r} is {len(pieces)} words{cause}")
    return pieces[0]
