"""The `pymr` command: its arguments, its messages and its exit status."""

import argparse
import contextvars
import functools
import importlib
import io
import os
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from pymr._commands.output import FORMATS, harmless
from pymr._commands.progress import Progress
from pymr._native.cores import worker_share

__all__ = ["main"]
from pymr._reducing.reducers import REDUCERS

_PERCENTILE_FLAG = re.compile(r"--(p(?:100|[0-9]{1,2}(?:\.[0-9]+)?))(=|$)")
_TYPES = {"text": str, "int": int, "float": float}
_HEADER_WORDS = {"True": "yes", "False": "no"}
_KEYWORD = re.compile(
    r"""(?<=\s)(?:
        types=\{(?P<column>'.*'|".*"):\ (?P<type>\w+)\}
        | (?P<keyword>separator|decimal|header|footer|types|missing|quote|skip|encoding|errors)
          =(?P<value>"[^"]*"|\w+)?
        | '[^']*'
    )""",
    re.VERBOSE,
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, or the process's own, and return its exit status.

    >>> import tempfile
    >>> with tempfile.NamedTemporaryFile("w") as book:
    ...     print("to be or not to be", file=book, flush=True)
    ...     main(["wordcount", book.name, "--top", "1"])
    word  count
    ----  -----
    to        2
    0
    """
    try:
        arguments = sys.argv[1:] if argv is None else argv
        contextvars.copy_context().run(_run, _parser(arguments).parse_args(arguments))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except Exception as error:
        print(f"pymr: {_message(error)}", file=sys.stderr)
        return 1
    return 0


def _run(args: argparse.Namespace) -> None:
    worker_share.set(args.workers)
    command = importlib.import_module(f"pymr._commands.{args.command}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if args.format == "table" else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    with Progress() as progress:
        for text in FORMATS[args.format](command.run(args, progress)):
            progress.make_way()
            _print(text)


def _print(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except OSError:
        # Otherwise Python flushes what is left as it exits, and reports that failure too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    else:
        text = str(error.args[0] if isinstance(error, KeyError) else error)
    return harmless(_with_flags(text.strip().replace("\n", " "))) or type(error).__name__


def _with_flags(message: str) -> str:
    """The library names its keywords. Quoted cells and names are left as they are."""

    def flag(found: re.Match[str]) -> str:
        if found["column"]:
            return f"--type {found['column']}={found['type'].replace('str', 'text')}"
        if not found["keyword"]:
            return found[0]
        name, value = found["keyword"].replace("types", "type"), found["value"] or ""
        return f"--{name} {_HEADER_WORDS.get(value, value)}".rstrip()

    return _KEYWORD.sub(flag, message)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, allow_abbrev=False)
        # argparse would take -1,5 and -2e3 for options, and has no public setting for this.
        self._negative_number_matcher = re.compile(r"-([.,]?\d|inf)", re.IGNORECASE)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"pymr: {harmless(message)} (see {self.prog} --help)\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        _print(f"pymr {version('pymr')}\n")
        parser.exit()


def _whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"needs a whole number, at least 1, not {text!r}")
    return int(text)


def _header(text: str) -> bool | int:
    return text == "yes" if text in ("yes", "no") else _whole_number(text)


def _separator(text: str) -> str:
    if text in ("tab", r"\t"):
        return "\t"
    if len(text) != 1 or not text.isascii():
        raise argparse.ArgumentTypeError(f"needs one ASCII character, or tab, not {text!r}")
    return text


def _column_type(text: str) -> tuple[str, type]:
    column, _, name = text.rpartition("=")
    if not column or name not in _TYPES:
        raise argparse.ArgumentTypeError(f"needs COL={'|'.join(_TYPES)}, not {text!r}")
    return column, _TYPES[name]


class _Aggregate(argparse.Action):
    """Collects (reducer, column) pairs in the order of the command line."""

    def __call__(self, _: Any, args: argparse.Namespace, columns: Any, *__: Any) -> None:
        args.aggregates = [*args.aggregates, *((self.const, each) for each in columns or [None])]


class _Test(argparse.Action):
    """Collects (flag, values) pairs in the order of the command line."""

    def __call__(self, _: Any, args: argparse.Namespace, values: Any, flag: Any = None) -> None:
        args.tests = [*args.tests, (flag, values)]


def _parser(arguments: Sequence[str]) -> _Parser:
    parser = _Parser(prog="pymr", description="Count, group and search files, on every core.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    _add_workers(parser, default=None)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_arguments in (
        ("wordcount", "count the words of text files", _add_wordcount),
        ("group", "total the rows of a table by key", functools.partial(_add_group, arguments)),
        ("search", "print the rows of a table that match", _add_search),
        ("bench", "time the C kernels on more and more threads", _add_bench),
    ):
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        add_arguments(command)
        command.add_argument("--format", choices=FORMATS, default="table", help="default: table")
        _add_workers(command, default=argparse.SUPPRESS)
    return parser


def _add_workers(parser: _Parser, default: str | None) -> None:
    parser.add_argument(
        "--workers", type=_whole_number, default=default, metavar="N", help="default: every core"
    )


def _add_wordcount(parser: _Parser) -> None:
    _add_files(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--top", type=_whole_number, metavar="N", help="only the N commonest words")
    add("--word", action="extend", nargs="+", help="only these words")
    parser.add_argument("--normalize", action="store_true", help="ignore case and punctuation")


def _add_group(arguments: Sequence[str], parser: _Parser) -> None:
    _add_table(parser)
    add = parser.add_argument
    add("--by", action="extend", nargs="+", required=True, metavar="COL", help="the key columns")
    aggregate: dict[str, Any] = {"action": _Aggregate, "dest": "aggregates", "metavar": "COL"}
    add(
        "--count", nargs="*", const="count", help="rows (the default), or filled cells", **aggregate
    )
    for name in (name for name in REDUCERS if name not in ("count", "list")):
        add(f"--{name}", nargs="+", const=name, help=f"the {name} of each column", **aggregate)
    # There is a flag for every percentage, so only those in use are declared.
    in_use = (found[1] for found in map(_PERCENTILE_FLAG.match, arguments) if found)
    for name in dict.fromkeys(["p99", *in_use]):
        summary = "that percentile of each column; also --p50, --p99.9 and so on"
        add(f"--{name}", nargs="+", const=name, help=summary, **aggregate)
    add("--top", type=_whole_number, metavar="N", help="only the N largest, by the first result")
    parser.set_defaults(aggregates=[])


def _add_search(parser: _Parser) -> None:
    _add_table(parser)
    test: dict[str, Any] = {"action": _Test, "dest": "tests"}
    add = parser.add_argument
    add(
        "--column",
        required=True,
        metavar="COL",
        help="a column to test; all tests must hold",
        **test,
    )
    add("--equals", metavar="V", help="a number, a date or text", **test)
    add("--between", nargs=2, metavar=("A", "B"), help="from A to B, both included", **test)
    parser.set_defaults(tests=[])
    parser.add_argument("--date-format", metavar="FORMAT", help="the column's, as in %%d/%%m/%%Y")


def _add_bench(parser: _Parser) -> None:
    add = parser.add_argument
    add("--plot", type=Path, metavar="FILE", help="save the speedups as .png, .svg or .pdf")
    add("--items", type=_whole_number, metavar="N", help="items for each kernel")
    add("--repeat", type=_whole_number, default=3, metavar="N", help="best of N runs (default: 3)")


def _add_files(parser: _Parser) -> Any:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a path, a glob, or - for stdin")
    reading = parser.add_argument_group("reading the files")
    reading.add_argument("--encoding", metavar="NAME", help="default: UTF-8")
    reading.add_argument("--errors", metavar="HOW", help="for bad bytes: strict, replace or ignore")
    return reading


def _add_table(parser: _Parser) -> None:
    add = _add_files(parser).add_argument
    add("--separator", type=_separator, metavar="CHAR", help="between the cells of a row, or `tab`")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add(
        "--header",
        type=_header,
        metavar="LINE",
        help="the line that names the columns, or yes or no",
    )
    add("--footer", choices=("yes", "no"), help="whether the last row is totals, to be left out")
    add("--quote", choices=("yes", "no"), help="whether quotes enclose cells, or are plain text")
    add("--missing", action="extend", nargs="+", metavar="CELL", help="the cells that mean missing")
    add(
        "--skip",
        action="extend",
        nargs="+",
        type=_whole_number,
        metavar="LINE",
        help="lines to leave out",
    )
    add(
        "--type",
        type=_column_type,
        action="append",
        default=[],
        metavar="COL=TYPE",
        help=", ".join(_TYPES),
    )
