"""Cuts a failing program down, a piece at a time, for as long as it still fails."""

import ast
from dataclasses import replace

MOST_TRIES = 120


def without(parts, k):
    return parts[:k] + parts[k + 1 :]


def simpler_statements(statement):
    """The statement, with one of its expressions replaced by a part of that expression."""
    starts = [0]
    for line in statement.splitlines(keepends=True):
        starts.append(starts[-1] + len(line))
    for node in ast.walk(ast.parse(statement)):
        for part in operands(node):
            before = statement[: starts[node.lineno - 1] + node.col_offset]
            after = statement[starts[node.end_lineno - 1] + node.end_col_offset :]
            text = ast.unparse(part)
            yield before + (text if isinstance(part, ast.Name) else f"({text})") + after


def operands(node):
    match node:
        case ast.BinOp():
            return [node.left, node.right]
        case ast.Call(func=ast.Attribute(value=owner)) if ast.unparse(owner) != "np":
            return [owner, *node.args]
        case ast.Call():
            return node.args
        case ast.Subscript(ctx=ast.Load()):
            return [node.value]
    return []


def smaller_programs(made):
    if made.change:
        yield replace(made, change="")
    for k in reversed(range(len(made.body))):
        name = made.body[k].partition(" = ")[0]
        results = tuple(each for each in made.results if each.partition(".")[0] != name)
        yield replace(made, body=without(made.body, k), results=results)
        if name.isidentifier():
            yield replace(made, body=made.body[: k + 1], results=(name,))
    for k in range(len(made.results)):
        yield replace(made, results=without(made.results, k))
    if made.stop is not None and (half := (made.stop - made.start) // 2):
        yield replace(made, stop=made.stop - half)
        yield replace(made, start=made.start + half)
    for k, statement in enumerate(made.body):
        for simpler in simpler_statements(statement):
            yield replace(made, body=(*made.body[:k], simpler, *made.body[k + 1 :]))


def size(made):
    text = "".join([*made.body, made.change])
    return len(text), len(made.results), (made.stop or 0) - made.start


def shrink(made, fails):
    tried = set()
    while len(tried) < MOST_TRIES:
        for smaller in smaller_programs(made):
            if size(smaller) < size(made) and str(smaller) not in tried:
                tried.add(str(smaller))
                if fails(smaller):
                    made = smaller
                    break
        else:
            break
    return made
