"""The families of constructs that make, read or walk a container."""

from tests.compiler.constructs import Family, lines

TUPLES = Family(
    module="def ordered(a, b):\n    return (a, b) if a < b else (b, a)",
    setup="pair = n, x",
    int=("len(pair)", "({int}, {int}, 4)[{int} % 6 - 3]", "len(pair + (1,))"),
    number=("pair[0]", "pair[-1]", "pair[{int} & 1]", "{extreme}(pair)", "ordered(*pair)[0]"),
    test=("pair {compare} ({number}, {number})", "{number} in pair"),
    statement=lines("""
        pair = {stored_number}, {stored_number}
        pair = ordered({stored_number}, {stored_number})
        pair = pair[::-1]
        u, v = pair
        (u, v), i = pair, {stored_int}
        u, *_, v = (*pair, x, {stored_number})
    """),
    final=("pair", "i, j, u, v", "(pair, maybe), x"),
)

ITERATION = Family(
    words={"quantifier": "any all"},
    int=lines("""
        sum(k * {int} for k in {range})
        sum(1 for k in {range} if k {compare} {number})
        sum(k ^ m for k in range({small}) for m in range(k))
        sum(k * m for k, m in enumerate(reversed({range}), {small}))
        len([k for k in {range} if k & 1])
        {extreme}((k - {int} for k in {range}), default=0)
    """),
    number=lines("""
        sum({number} / (k + 1) for k in range({int} % 6))
        sum([k * 0.1 if k & 1 else {number} for k in {range}], {number})
        {extreme}(a - k for k, a in zip(range(5), (u, v, {number})))
        {extreme}([a * {number} for a in (u, 1, x)])
    """),
    test=("{quantifier}(k {compare} {number} for k in {range})",),
    statement=(
        "for i, j in enumerate({range}):\n    u += i - j",
        "for i, v in zip({range}, (x, 2, 0.5)):\n    u -= v + i",
        "for j in reversed({range}):\n    i = i % 99 * 3 + j",
        "for i, j in zip(range(3), range(3 + (n % 9 == 0)), strict=True):\n    v += j",
    ),
    final=("[k + u for k in range(i % 4)]",),
)

LISTS = Family(
    setup="""
xs = [n, 1, 2.5, x]
ks = [0] * 3 + [n % 5]
alias = xs if n & 1 else xs[:]
grid = [[k] * 2 for k in range(3)] if n & 2 else [[0, 1]] * 3
""",
    words={"list": "xs xs alias", "bound": "None None 0 1 2 -1 -2 9 (n%5)"},
    int=lines("""
        len({list}[{bound}:{bound}:{step}])
        ks[{int} % len(ks)]
        ks[{int} % 9 - 4]
        sum(ks)
        ks.count({int})
        grid[{int} % 3][{int} & 1]
    """),
    number=lines("""
        {list}[{int} % 2]
        {list}[-1]
        sum({list}[{bound}:{bound}])
        {extreme}({list})
    """),
    test=("{int} in {list}", "ks[{bound}:]", "ks == [0, 0, 0, {int}]"),
    statement=(
        *lines("""
            {list}.append({stored_number})
            ks.append({stored_int})
            u = {list}.pop() if len(xs) > 2 < len(alias) else 0
            ks.insert({int} % 9 - 4, ks.pop({int} % 2))
            {list}[{int} % 2] = {stored_number}
            ks[{int} % 3] {add}= {stored_int}
            {list}[0], {list}[-1] = {list}[-1], {list}[0]
            {list}[{bound}:{bound}] = [{stored_number}, {stored_int}]
            {list}[1:2] = {list}[:3]
            ks[::2] = [{stored_int}] * len(ks[::2])
            {list} += [{stored_number}]
            ks.extend(range({int} % 3))
            xs = [a + {small} for a in alias]
            alias = xs
            {list}.reverse()
            ks = sorted(ks)
            grid[{int} % 3][{int} & 1] = {stored_int}
            grid[{int} % 3] = grid[0]
            grid[1] = ks
        """),
        "for v in {list}:\n    if len(xs) < 7:\n        xs.append(i)\n    u += v",
        "for j in reversed(ks):\n    if len(ks) > 4:\n        ks.pop()\n    i += j",
    ),
    final=("xs", "sum(xs) - sum(alias) + sum(ks) + grid[1][0] + u", "xs, alias, ks, grid"),
)

CAPTURED = Family(
    module="""
PRIMES = [2, 3, 5, 7, 11]
WEIGHTS = (0.5, -1.25, 3.0)
MIXED = [1, 2.5, True, -0.0]
POINTS = [(0, 1.5), (2, -1.0), (5, 0.25)]
SAMPLES = np.linspace(-1, 2, 10)[::2]
COUNTS = np.arange(6).reshape(2, 3).T
""",
    words={"table": "PRIMES WEIGHTS MIXED SAMPLES"},
    int=lines("""
        PRIMES[{int} % 11 - 5]
        len({table})
        POINTS[{int} % 3][0]
        int(COUNTS[{int} % 3, {int} % 2])
        COUNTS.shape[0]
    """),
    number=lines("""
        {table}[{int} % 6 - 3]
        COUNTS[{int} % 3][-1]
        sum({table}[{int} % 3 :])
        {extreme}({table})
        sum(a * b for a, b in zip({table}, {table}))
    """),
    test=("{number} in {table}",),
    statement=("for i, v in POINTS:\n    u += i * v", "for v in {table}:\n    u -= v"),
)
