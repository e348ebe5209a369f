"""Templates of nested functions, of loops that make garbage, and of changes between calls."""

FUNCTIONS = """
def `g:=fn`(`x=int`):
    `body|x`
    return `int|x`
`r:=int` = `g`(`int`)

`n:=int` = `int`
def `g:=fn`(`x=int`):
    `n` = (`n` + `int|x`) % 1009
    return `n`
`r:=list[int]` = [`g`(`y=_`) for `y` in `iter[int]`]

def `g=_`(`d=_`, `x=T`):
    if `d` <= 0:
        return `x`
    `body|x`
    return `g`(`d` - 1, `T|x`)
`r:=T` = `g`(`int` % 5, `T`)

`c:=int` = 0
@`~memo`
def `g=_`(`n=int`, `k=K`):
    `c` += 1
    return `int|n,k` if `n` < 2 else `g`(`n` - 1, `k`) + `g`(`n` - 2, `K|k`)
`r:=int` = `g`(`int` % 7, `K`)

@`~memo`
def `g=_`(`k=K`):
    return `T|k`
`r:=list[T]` = [`g`(`y=_`) for `y` in `iter[K]`]

def `g=_`(`s=_`):
    for `x=U` in `s`:
        if `bool|x`:
            yield `T|x`
        `body|x`
`r:=it[T]` = `g`(`iter[U]`)
`y:=opt[T]` = next(`r`, None)

def `g=_`(`d=int`):
    yield `T|d`
    if `d` > 0:
        yield from `g`(`d` - 1)
        yield from `list[T]|d`[:2]
`r:=list[T]` = list(`g`(`int` % 4))

def `g=_`():
    `x=T` = `T`
    while True:
        yield `x`
        `x` = `T|x`
`s=_` = `g`()
`r:=list[T]` = [next(`s`), *islice(`s`, `~small`), next(`s`)]

def `h=_`():
    yield `T`
    return `int`
def `g=_`():
    `n=int` = yield from `h`()
    yield `T|n`
`r:=seq[T]` = tuple(`g`())

def `g=_`(`x=T`, *`a=seq[T]`, scale=`&int`, **`k=dict[str,int]`):
    return `U|x,a,k`, scale, `a`, `k`
`r:=U`, *`q:=list[T]` = `g`(`T`, *`iter[T]`, up=`int`, **{"scale": 2} if `bool` else {})[:1]

def `g=_`(*`a=_`, **`k=_`):
    return `a`, `k`
`r:=seq[T]`, `q:=dict[str,U]` = `g`(*`iter[T]`, `T`, z=`U`, **`dict[str,U]`)

def `g:=fn`(`x=int`):
    try:
        return `risk|x`
    except `~error`:
        return `int|x`
    finally:
        `body|x`
`r:=int` = `g`(`int`)

def `g=_`(`x=int`):
    return `risk|x` if `x` <= 0 else `g`(`x` - 2) + 1
try:
    `r:=int` = `g`(`int` % 6)
except Exception:
    `r` = -1

`s=_` = [lambda `y=int`: `int|x,y` for `x=int` in range(3)]
`r:=list[int]` = [`g=_`(`int`) for `g` in `s`]

def `g=_`(`x=T`, `m=list[T]`=[]):
    return push(`m`, `x`)
`r:=list[T]`, `q:=list[T]` = `g`(`T`), `g`(`T`)
"""

GARBAGE = """
`n:=int` = 0
for `i=int` in range(`~many`):
    `x=list[T]` = [`T|i`] * (`i` % 90)
    `n` = (`n` + len(`x`) + `int|i`) % 1009

`k:=deque[T]` = deque(maxlen=3)
for `i=int` in range(`~many`):
    `x=U` = `U|i`
    `k`.append(`T|i,x`)

`k:=dict[int,list[T]]` = {}
for `i=int` in range(`~many`):
    `k`[`i` % 13] = [`T|i`, `T|i`]
    `k`.pop(`i` * 7 % 13, None)

`k:=Node` = Node(0)
for `i=int` in range(`~many`):
    `k` = Node(`int|i`, `k` if `i` % 9 else None)
    `x=_` = Node(`i`)
    `x`.next = `x`

`k:=set[int]` = set()
for `i=int` in range(`~many`):
    `k` = `k` ^ {`i` * 37 % 101, `int|i` % 64}
"""

NUMERIC = """
`a!int` = (`a` + `int`) % 1009

`a!float` = `a` * 0.5 + `float`

`x:=N` = `N`

if `bool`:
    `block`
else:
    `block`

if `int` % 17 == 3:
    return `N`
"""

NUMERIC_LOOPS = """
for `i=int` in range(20 + `int` % 30):
    `loop|i`

for `i=int` in range(40):
    `loop|i`

for `i=int` in range(60):
    if `int|i` % 31 == 7 and `bool|i`:
        return `i`

for `x=N` in `@list[N]`:
    `loop|x`

for `x=int`, `y=float` in `@list[pair[int,float]]`:
    `loop|x,y`

for `x=int`, `y=N` in `@dict[int,N]`.items():
    `loop|x,y`

`n:=int` = abs(`int`) % 200
while `n` > 0:
    `n` = `n` * 7 // 8
    `loop`
"""

# Between calls, by the kind of the captured value or item `a`. One that raises is skipped.
STATE_CHANGES = {
    "list[T]": """
        `a`[0] = `&T` ;; `a`[-1] = `&T` ;; `a`.append(`&T`) ;; `a`.pop() ;; `a`.reverse()
        `a`[0] = `odd` ;; `a`[-1] = `a`[0] ;; `a`.extend(`&list[T]` * 9)
    """,
    "deque[T]": "`a`.append(`&T`) ;; `a`.rotate() ;; `a`[0] = `odd`",
    "dict[K,T]": """
        `a`[`&K`] = `&T` ;; `a`[next(iter(`a`))] = `&T` ;; `a`[next(iter(`a`))] = `odd`
        del `a`[next(iter(`a`))] ;; `a`.update([(k := next(iter(`a`)), `a`.pop(k))])
    """,
    "ddict[K,T]": "`a`.default_factory = lambda: `&T` ;; `a`.default_factory = None",
    "set[K]": "`a`.add(`&K`) ;; `a`.pop() ;; `a`.pop(); `a`.add(`&K`) ;; `a`.add(`odd`)",
    "Agent": """
        `a`.energy = `&int` ;; `a`.energy = `odd` ;; `a`.RATE = `&int` ;; `a`.state = `&str`
        `a`.__class__ = Agent ;; `a`.score = lambda bonus=0: 4 ;; del `a`.state
        vars(`a`)["energy"] = `&int`
    """,
    "Box": "`a`.size = `&int` ;; `a`.items.append(`&int`) ;; `a`.items = `&list[int]`",
    "Node": "`a`.value = `&int` ;; `a`.next = `&Node` ;; `a`.next = `a` ;; `a`.value = `odd`",
    "Vec": "object.__setattr__(`a`, 'x', `&float`)",
}
ODD_VALUES = ["2.5", "7", "True", "None", "2**70", "np.float64(1.5)", "np.int32(3)", "(1, 2)"]

# By a word in the program that makes them matter.
PRELUDE_CHANGES = {
    "LIMIT clamp": "LIMIT = `&int` ;; LIMIT = 2.5",
    "RATE score fresh": "Agent.RATE = `&int` ;; Hunter.RATE = 0.5 ;; del Hunter.RATE",
    "score": "Agent.score = lambda self, bonus=0: bonus - self.energy ;; del Hunter.score",
    "level": "Agent.level = property(lambda self: self.energy + 1, Agent.level.fset)",
    "mix": """
        mix = lambda a, b=2: a - b ;; mix.__defaults__ = (5,)
        mix.__code__ = (lambda a, b: a + b).__code__
    """,
    "weigh": "weigh.__kwdefaults__['scale'] = 3",
    "checked": "checked = abs ;; checked = lambda n: 12 // (n % 3)",
    "norm": "Point.norm = lambda self: self.x",
    "Vec": "Vec.__abs__ = lambda self: self.x ;; Vec.__add__ = lambda self, other: other",
    "Box": "Box.__len__ = lambda self: 1 ;; Box.__post_init__ = lambda self: None",
    "Hunter": "Hunter = Agent",
    "abs(": "abs = lambda n: n * 2",
    "max(": "max = min",
}
