"""The pieces of which array programs are made, parted by `;;` or by lines.

A `$word` is a hole. Those in `WORDS` take one of its pieces, `$N` and `$M` are the program's two
sizes, and the others take an expression of a kind in `programs.KINDS`. A piece need not suit what
fills it, since the writer tries each statement before it keeps it. `$same` repeats the latest
`$own`, or else the first expression.
"""


def pieces(text):
    found = (piece.strip() for line in text.splitlines() for piece in line.split(";;"))
    return [piece.replace("\\n", "\n") for piece in found if piece]


DTYPES = "bool int8 int16 int32 uint8 uint16 uint32 uint64".split()
DTYPES += ["float32"] * 3 + ["int64"] * 4 + ["float64"] * 10

WORDS = {
    "dtype": [f"np.{name}" for name in DTYPES] + ["int", "float", "bool", "'float32'"],
    "shape": pieces("$N ;; $N ;; ($N,) ;; $M ;; ($N, $M) ;; ($M, $N) ;; ($M, $M) ;; (2, $M, $N)"),
    "k": "0 0 1 1 2 3 -1 -1 -2 i%3 i%2-1".split(),
    "count": "0 1 2 2 3 5 i%4".split(),
    "literal": "0 1 2 2 3 -1 7 100 300 2**40 0.0 -0.0 0.5 0.1 2.0 -1.5 1e300 True np.inf".split(),
    "slice": ": 1: :-1 1:-1 2: :-2 ::2 1::2 ::-1 ::-2 :3 -3: 3:0:-1 :i%5 i%4: 5:2 ::i%3+1".split(),
    "axis": "0 0 1 1 -1 -1 2 None".split(),
    "op": "+ + + - - - * * * / / // % **".split(),
    # A power of Python's integers might never end.
    "tame": "+ - * / // %".split(),
    "bit": "& | ^ << >>".split(),
    "compare": "< <= > >= == !=".split(),
    "unary": """abs negative square sqrt sqrt exp exp log log sin cos tan tanh sinh cosh arctan
        arcsin arccos arcsinh log2 log10 log1p expm1 exp2 cbrt floor ceil trunc rint round sign
        reciprocal isnan isinf isfinite logical_not deg2rad degrees fabs""".split(),
    "binary": """add subtract multiply divide floor_divide mod fmod power maximum minimum maximum
        minimum fmax fmin hypot arctan2 logaddexp logical_and logical_or logical_xor less equal
        gcd isclose""".split(),
    "method": "sum sum sum mean mean std var min max prod argmin argmax any all".split(),
    "function": "median ptp count_nonzero nansum nanmean nanmax nanmin average".split(),
    "operand": pieces("$array ;; $array ;; $number ;; $literal"),
    "index": pieces("""
        $k ;; $k ;; $slice ;; $slice ;; $slice ;; $k, $k ;; $k, $slice ;; $slice, $k
        $slice, $slice ;; ..., $k ;; ... ;; $mask ;; [0, -1, 0] ;; $slice, [1, 0]
    """),
    "value": pieces("$number ;; $literal ;; $array ;; $same[$slice] ;; $same[$index]"),
    "bound": "1 2 6 100 256 1000 2**31 2**32 2**32+1 2**50 n+1".split(),
    "scale": "0.5 1 1.0 2.5 12.0 150 abs(x) 0 x".split(),
    "chance": "0.5 0.01 0.3 0.97 0.0 1.0 i/30".split(),
    # With a NaN or an infinity, gammavariate never ends.
    "finite": "0.5 1 2.5 150 i/4".split(),
    "size": pieces(", size=$shape ;; , $N ;; , size=None") + [""] * 3,
}

MAKERS = pieces("""
    np.zeros($shape) ;; np.ones($shape) ;; np.zeros($shape, dtype=$dtype) ;; np.ones($shape, $dtype)
    np.full($shape, $number) ;; np.full($shape, $literal, dtype=$dtype) ;; np.eye($M)
    np.arange($N) ;; np.arange($N) * x ;; np.arange(i, i + $N, dtype=$dtype)
    np.arange(0, 2, 0.3) ;; np.arange($N, 0, -2) ;; np.arange(0.5, $N, 0.7 + i)
    np.linspace(0, 1, $N) ;; np.linspace(x, $number, $N) ;; np.linspace(1, x, $N, endpoint=False)
    np.array([x, $number, $number]) ;; np.array([x, i, 2.5]) ;; np.array((i, n, -3))
    np.array([[x, 1.5], [$number, i]]) ;; np.array([i, $number], dtype=$dtype)
    np.array([x * k for k in range($N)]) ;; np.array([$vector, $same]) ;; np.array($array)
    np.asarray($array) ;; np.asarray($array, dtype=$dtype) ;; $array.copy() ;; $array.copy()
    np.zeros_like($array) ;; np.ones_like($array) ;; np.full_like($array, $number)
""")

EXPRESSIONS = {
    "making": MAKERS,
    "arithmetic": pieces("""
        $array $op $array ;; $array $op $array ;; $array $op $number ;; $number $op $array
        $array $op $literal ;; $literal $op $array ;; -$array ;; abs($array)
        $number $tame $number ;; float($number) ** $number
        +$array ;; $array ** 2 ;; $array ** 0.5 ;; $array ** -1 ;; $number ** 2 ;; $array ** 3
        $array $compare $operand ;; $number $compare $array ;; $integers $bit $integers
        $integers $bit $count ;; ~$integers ;; ~$mask ;; $mask & $mask ;; $mask | $mask
        $vector[:, None] $op $vector ;; $matrix $op $matrix[0] ;; $matrix $op $matrix[:, :1]
        $array[1:] $op $same[:-1] ;; $array $op $same[::-1] ;; $vector $op [1, 2.5, x]
    """),
    "ufuncs": pieces("""
        np.$unary($array) ;; np.$unary($array) ;; np.$unary($array[$slice]) ;; np.$unary($number)
        np.$binary($array, $operand) ;; np.$binary($operand, $array)
        np.$binary($number, $number) ;; $array.astype($dtype) ;; $array.astype($dtype)
        np.where($mask, $operand, $operand) ;; np.where($array > $literal, $same, $operand)
        np.clip($array, $literal, $literal) ;; $array.clip($operand, $operand)
        np.clip($number, -1, 1) ;; np.clip($array, 0, None) ;; np.round($array, $k)
        np.copysign($array, $literal) ;; float($number) ;; int($number) ;; np.float32($number)
    """),
    "indexing": pieces("""
        $array[$index] ;; $array[$index] ;; $array[$slice] ;; $vector[$k] ;; $matrix[$k][$k]
        $array[i] ;; $array[$same > $literal] ;; $array[$integers % 2] ;; $array[$integers]
        $matrix[$integers % 2, $k] ;; $matrix[:, $mask] ;; $array[None] ;; $array[:, None]
        len($array) ;; $array.shape[$k] ;; $array.size ;; $array.ndim ;; $array.tolist()
        np.nonzero($array)[0] ;; np.where($mask)[-1] ;; np.flatnonzero($array)
        sum($vector) ;; max($vector) ;; [e * 2 for e in $vector] ;; $number in $array
    """),
    "shaping": pieces("""
        $array.T ;; $matrix.T ;; $matrix.T.copy() ;; $array.ravel() ;; $array.flatten()
        $array.reshape(-1) ;; $array.reshape($shape) ;; $array.reshape(-1, $count)
        $array.reshape(1, -1) ;; np.concatenate([$array, $array]) ;; np.stack([$array, $same])
        np.concatenate(($array, $same), axis=$axis) ;; np.concatenate(([$number], $vector))
        np.vstack([$array, $array]) ;; np.hstack([$array, $array]) ;; np.append($array, $operand)
        np.column_stack([$vector, $vector]) ;; np.roll($array, $k) ;; np.roll($array, $k, $axis)
    """),
    "reducing": pieces("""
        $array.$method() ;; $array.$method() ;; np.$method($array) ;; $array.$method(axis=$axis)
        np.$method($array, axis=$axis) ;; $array.$method(axis=$axis, keepdims=True)
        $array[$slice].$method() ;; $matrix.T.$method() ;; ($array * $operand).$method()
        np.$method([x, $number, $number]) ;; np.$function($array) ;; np.$function($array, $axis)
        $array.std(ddof=$count) ;; np.var($array, axis=$axis, ddof=1) ;; $array.sum(dtype=$dtype)
        np.cumsum($array) ;; $array.cumsum(axis=$axis) ;; np.cumprod($array) ;; np.diff($array)
        np.diff($array, axis=$axis) ;; np.diff($array, $count) ;; np.maximum.accumulate($array)
        np.allclose($array, $operand) ;; np.array_equal($array, $array) ;; np.trace($matrix)
    """),
    "algebra": pieces("""
        $array @ $array ;; $vector @ $same ;; $matrix @ $same.T ;; $matrix.T @ $same
        $matrix @ $vector ;; $vector @ $matrix ;; np.dot($array, $operand) ;; $array.dot($array)
        np.dot($vector, $same[::-1]) ;; np.linalg.norm($array) ;; np.linalg.norm($array - $operand)
        np.linalg.norm($array, axis=$axis) ;; np.linalg.norm($vector, $k)
        np.outer($array, $array)
        np.convolve($vector, $vector) ;; np.convolve($vector, $vector, mode='same')
        np.convolve($vector, $vector[:3], 'valid') ;; np.cross($vector[:3], $vector[-3:])
    """),
    "matrices": pieces("""
        np.diag($vector, $k) ;; np.diag($matrix) * 2 ;; $matrix.diagonal($k).$method()
        np.triu($matrix, $k) ;; np.tril($matrix) ;; $matrix[np.triu_indices($M, $k)]
        np.cov($matrix) ;; np.cov($matrix, rowvar=False, ddof=$count) ;; np.cov($vector, $vector)
        np.corrcoef($matrix) ;; np.corrcoef($vector, $same[::-1]) ;; np.diagonal($matrix)
        np.lib.stride_tricks.sliding_window_view($vector, $count).$method(axis=$axis)
        np.lib.stride_tricks.sliding_window_view($array, 2, $axis).$method(axis=$axis)
        np.lib.stride_tricks.sliding_window_view($vector, 3) @ $vector[:3]
    """),
    "helpers": pieces("""
        np.size($operand) ;; np.shape($operand) ;; np.ndim($operand) ;; $array.real
        $array[:$count].squeeze() ;; np.atleast_1d($operand) ;; np.atleast_2d($operand)
        np.argwhere($array) ;; np.unravel_index(i, $array.shape) ;; $array.flat[$k]
        list($array.flat) ;; list(np.ndenumerate($array)) ;; np.fromiter($vector, $dtype)
        np.digitize($operand, np.sort($vector)) ;; np.isin($array, $array)
        np.insert($array, $k, $operand) ;; np.array_split($array, $count, $axis)[-1]
        np.polyval($vector[:3], $operand) ;; np.gradient($vector, $operand)
        np.gradient($matrix)[$k] ;; np.gradient($array, $number, axis=$axis)
        np.logspace(0, $number, $N) ;; np.linspace(x, $number, $N, dtype=$dtype)
        np.array($array, order='C') ;; np.ones_like($array, shape=$shape)
        np.abs(complex(x, $number))
    """),
    "ordering": pieces("""
        np.sort($array) ;; np.sort($array, axis=$axis) ;; np.argsort($array) ;; $array.argsort()
        np.argsort($array, kind='stable') ;; np.median($array) ;; np.median($array[$slice])
        np.percentile($array, 100 * $chance) ;; np.percentile($array, [2.5, 97.5])
        np.quantile($array, $chance) ;; np.searchsorted(np.sort($vector), $operand)
        np.searchsorted($vector, $operand, side='right') ;; np.unique($array)
    """),
}

# `$own` is a variable that holds an array, and `$new` is the statement's own variable.
CHANGES = pieces(r"""
    $own $op= $operand ;; $own $op= $operand ;; $own $bit= $integers ;; $own[$index] = $value
    $own[$index] = $value ;; $own[$index] $op= $value ;; $own[$same > $literal] = $number
    $own[1:] $op= $same[:-1] ;; $own[:-1] $op= $same[1:] ;; $own $op= $same[::-1]
    $own[1:] = $same[:-1] ;; $own[:] = $same[::-1] ;; $own $op= $same.T ;; $own $op= $same[0]
    $own[1:-1] = $same[2:] $op $same[:-2] ;; $own[::2] = $same[: (len($same) + 1) // 2]
    $own[np.arange(len($same)) > 0] = $same[:-1] ;; $own[np.arange(1, len($same))] = $same[:-1]
    $new = $array > 0\n$new[$new[::-1]] = $literal
    $own[::2] $op= $same[: (len($same) + 1) // 2]
    $own[0], $same[-1] = $same[-1], $same[0] ;; $own.fill($number) ;; $own.sort()
    $own[$slice].sort() ;; np.$binary($own, $operand, out=$same) ;; np.$unary($array, out=$own)
    np.$unary($own[::-1], out=$same) ;; $new = np.empty($shape, $dtype)\n$new[...] = $operand
    $new = $own\n$new $op= $operand ;; $new = $own[$index]\n$same $op= $literal
    $new = $own[$slice]\n$new[$k] = $number ;; $new = $own if i % 2 else $same.copy()\n$new[0] = 1
    $new = [$own, $array]\n$new[i % 2][$k] = $number ;; $new = {'a': $own}\n$new['a'] *= 2
    $new = Holder($own).double() ;; $new = $own + Holder($same).double()
    $new = $own * 2 + Holder($same).double() ;; $new = $own is $array
    np.fill_diagonal($own, $value) ;; np.add.at($own, $integers % 2, $operand)
    np.add.at($own, [0, -1, 0], $number) ;; $new = np.diagonal($own)\n$new[0] = 1
""")

CONTROL = pieces(r"""
    for k in range($count):\n    $own = $same $op $operand
    for k in range($count):\n    $own $op= $operand
    for k in range(1, len($own)):\n    $same[k] = $same[k - 1] $op $number
    for k in range($count):\n    $own = np.append($same, k)
    for k in range(len($own)):\n    $same[k] = $same[: k + 1].$method()
    $new = 0\nfor e in $array:\n    $new = $new $op e
    $new = 0.0\nfor k, (p, q) in enumerate(zip($vector, $vector)):\n    $new += k * p - q
    $new = []\nfor k in range($count):\n    $own += 1\n    $new.append($same)
    $new = []\nfor k in range(3):\n    $new.append($array * k)\n$new = np.array($new)
    $new = $array\nfor k in range(3):\n    $new, $own = $same, $new $op $same
    if $number > $number:\n    $own = $array ;; if $array:\n    $own[0] = 1
    if i % 3:\n    $own[$index] = $value ;; $new = $array if i % 2 else $array
    $new, _, _ = $array ;; $new, _ = $array.shape ;; $new, _ = divmod($array, $operand)
    try:\n    $new = $array[i]\nexcept IndexError:\n    $new = $same[0]
    with np.errstate(all='ignore'):\n    $new = $array / $operand
    with np.errstate(divide='ignore'):\n    $new = np.log($array)
    with np.errstate(all='raise'):\n    $new = np.exp($array * -300)
""")

# OUT has a row for each item, and FLAT an element. Some of these tie an item to the others.
STORES = pieces(r"""
    FLAT[i] = $number ;; FLAT[i] = $number ;; FLAT[i] $op= $number ;; OUT[i, $k] = $number
    OUT[i] = $operand ;; OUT[i, $slice] = $operand ;; OUT[i] $op= $operand ;; OUT[i][$k] = $number
    OUT.T[$k, i] = $number ;; OUT[i, OUT[i] > 0] = $number ;; $new = OUT[i]\n$new[$k] = $number
    for k in range(OUT.shape[1]):\n    OUT[i, k] = $number $op k ;; OUT[i].sort()
    FLAT[i] = $number\n$new = FLAT[i] ;; OUT[i, 0] = $number\n$new = OUT[i].sum()
    FLAT[i] = FLAT[i - 1] $op $number ;; FLAT[i // 2] = $number ;; FLAT[i % 3] += $number
    FLAT[-1 - i] = $number ;; FLAT[i + 3] = $number ;; FLAT[i : i + 2] = $number
    OUT[:, $k] = $number ;; FLAT[i] = $number\n$new = ALIAS[i] ;; ALIAS[i] = FLAT.sum()
    if x > 0:\n    FLAT[i] = $number ;; $new = FLAT[i]\nFLAT[i] = $number
""")
FAULTS = pieces(r"""
    if i == 13:\n    raise ValueError(i) ;; $new = 1 // (i - 7) ;; $new = (1, 2)[i // 17 * 2]
    $new = (i % 5 // 4 * 7) ** 30 > 0 ;; assert i % 11 != 10
""")

PYTHON_DRAWS = pieces("""
    random() ;; random() ;; uniform(x, 3) ;; gauss(0, 1) ;; gauss(x, $scale) ;; randint(0, $bound)
    randrange($bound) ;; randrange(-5, $bound, 3) ;; expovariate($scale) ;; getrandbits(i * 3)
    normalvariate(x, $scale) ;; lognormvariate(0, 1) ;; betavariate($finite, $finite)
    gammavariate($finite, 2) ;; triangular(0, 5, 1) ;; choice([1, 5, 7]) ;; choice($vector)
    choices([1, 2, 3], [1, $scale, 2], k=$count) ;; sample(range($N), $count)
    shuffle($own) ;; paretovariate($scale) ;; weibullvariate(1, $scale) ;; vonmisesvariate(x, 2)
""")
NUMPY_DRAWS = pieces("""
    random() ;; random($shape) ;; uniform(x, 4$size) ;; normal(x, $scale$size) ;; normal()
    standard_normal() ;; standard_normal($shape) ;; normal($array, $scale)
    exponential($scale$size) ;; triangular(0, 1, 4$size) ;; weibull($scale$size)
    poisson($scale$size) ;; binomial($bound, $chance$size) ;; gamma($scale, 2$size)
    beta($scale, $scale$size) ;; lognormal(0, 1$size) ;; geometric($chance$size)
    chisquare($scale$size) ;; standard_t($scale$size) ;; laplace(x, 1$size) ;; choice($bound$size)
    choice($array$size) ;; choice([-1, 1]$size) ;; choice($vector, $count, replace=False)
    choice($N, size=$count, replace=False) ;; choice(3$size, p=[0.2, 0.5, 0.3]) ;; shuffle($own)
    permutation($N) ;; permutation($array) ;; multinomial(n, [0.2, 0.5, 0.3])
""")
GENERATOR_DRAWS = NUMPY_DRAWS + pieces("""
    integers($bound) ;; integers($k, $bound$size) ;; integers(0, $bound, $shape, dtype=$dtype)
    integers(1, $bound$size, endpoint=True) ;; random($N, dtype=np.float32)
""")
LEGACY_DRAWS = NUMPY_DRAWS + pieces("""
    rand() ;; rand($N) ;; randn() ;; randn($M, $N) ;; randint($bound) ;; randint($k, $bound$size)
""")
# The statement that starts the function, what is drawn from, and the draws that it has.
GENERATORS = [
    ("", "random", PYTHON_DRAWS),
    ("", "SHARED_RANDOM", PYTHON_DRAWS),
    ("random.seed(i)", "random", PYTHON_DRAWS),
    ("rng = random.Random(i * $bound)", "rng", PYTHON_DRAWS),
    ("", "np.random", LEGACY_DRAWS),
    ("np.random.seed(i)", "np.random", LEGACY_DRAWS),
    ("if i % 4 == 1:\n    np.random.seed(i)", "np.random", LEGACY_DRAWS),
    ("rng = np.random.RandomState(i)", "rng", LEGACY_DRAWS),
    ("", "SHARED_RNG", GENERATOR_DRAWS),
    ("", "spawned", GENERATOR_DRAWS),
    ("rng = np.random.default_rng(i * $bound)", "rng", GENERATOR_DRAWS),
    ("rng = np.random.default_rng([i, $bound])", "rng", GENERATOR_DRAWS),
    ("rng = np.random.default_rng(sequence)", "rng", GENERATOR_DRAWS),
    ("rng = np.random.default_rng(np.random.SeedSequence(i))", "rng", GENERATOR_DRAWS),
]
