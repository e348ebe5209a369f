"""Templates of statements. `writer.py` explains the holes.

Templates of one line are separated as in `expressions.py`, and longer ones by an empty line.
"""

DECLARATIONS = """
    `x:=list[T]` = `list[T]` ;; `x:=dict[K,T]` = `dict[K,T]` ;; `x:=set[K]` = `set[K]`
    `x:=deque[T]` = `deque[T]` ;; `x:=Counter[K]` = `Counter[K]` ;; `x:=it[T]` = `it[T]`
    `x:=T` = `T` ;; `x:=T` = `y:=T` = `T` ;; `x:=T` = `@T` ;; `x:=T`, `y:=U` = `pair[T,U]`
    `x:=T`, *`y:=list[T]` = `list[T]` + [`T`] ;; *`y:=list[T]`, `x:=T` = `T`, *`iter[T]`
    `x:=int`, `y:=int` = `Point` ;; (`x:=int`, _), `y:=T` = `pair[int,int]`, `T`
    `x:=fn` = `fn` ;; `x:=Agent` = `Agent` ;; `x:=Box` = `Box` ;; `x:=int` = `int`
    `x:=list[pair[int,T]]` = list(enumerate(`iter[T]`)) ;; `x:=list[seq[T]]` = list(`it[seq[T]]`)
    `x:=list[pair[T,T]]` = list(`it[pair[T,T]]`) ;; `x:=list[pair[K,int]]` = `list[pair[K,int]]`
    `x:=ddict[K,int]` = defaultdict(int) ;; `x:=ddict[K,list[T]]` = defaultdict(list)
    `x:=ddict[K,set[L]]` = defaultdict(set) ;; `x:=it[int]` = `it[int]` ;; `x:=it[O]` = `it[O]`
    `x:=dict[str,int]` = `dict[str,int]` ;; `x:=list[Agent]` = `list[Agent]`
    `x:=list[O]` = `list[O]`[:]; heapq.heapify(`x`)
"""

CHANGES = """
    `a!T` = `T` ;; `a!int` = (`a` + `int`) % 1009 ;; `!N` += `N` ;; `a!T`, `b!T` = `b`, `a`
    `a!list[T]`[`int` % len(`a`)] = `T` ;; `!list[N]`[`~index`] += `N` ;; `!list[T]`.reverse()
    `!list[O]`.sort() ;; `!list[T]`.sort(key=lambda `x=T`: `O|x`, reverse=`~flag`)
    del `!list[T]`[`~slice`] ;; `a!list[T]`[0], `a`[-1] = `a`[-1], `a`[0] ;; push(`!list[T]`, `T`)
    `!list[T]`[:] = `list[T]`[:6] ;; if `k@T` in `a!list[T]`: `a`.remove(`k`)
    if `a!list[O]`: `!O` = heapq.heappop(`a`) ;; if `a!list[O]`: heapq.heapreplace(`a`, `O`)
    `!list[list[T]]`[`~index`][`~index`] = `T` ;; if `a!list[T]`: del `a`[`~index`]
    `!dict[K,T]`[`K`] = `T` ;; `!dict[K,T]`[`K`] = `T` ;; `!dict[K,T]`.pop(`K`, None)
    `a!dict[K,int]`[`k@K`] = `a`.get(`k`, 0) + `int` ;; `!dict[num,T]`[`num`] = `T`
    if `k@K` in `a!dict[K,T]`: del `a`[`k`] ;; `!dict[K,T]`.update(`dict[K,T]`)
    `!dict[K,T]` |= dict(`iter[pair[K,T]]`) ;; if `a!dict[K,T]`: del `a`[next(iter(`a`))]
    `!dict[K,set[L]]`.setdefault(`K`, set()).add(`L`) ;; `!ddict[K,set[L]]`[`K`].add(`L`)
    `!ddict[K,int]`[`K`] += `int` ;; `!Counter[K]`[`K`] `~add`= 1 ;; del `!Counter[K]`[`K`]
    `!Counter[K]`.update(`iter[K]`) ;; `!Counter[K]`.subtract(list(`iter[K]`))
    `!Counter[K]` `~tally`= `Counter[K]` ;; `!set[K]`.add(`K`) ;; `!set[K]`.add(`K`)
    `!set[num]`.add(`num`) ;; `!set[K]`.discard(`K`) ;; `!set[K]` `~algebra`= `set[K]`
    `!set[K]`.`~update`(`iter[K]`) ;; if `k@K` in `a!set[K]`: `a`.remove(`k`)
    if `a!set[K]`: `a`.pop(); `a`.add(`K`) ;; if `a!set[O]`: `a`.remove(`~extreme`(`a`))
    `!deque[T]`.append(`T`) ;; `!deque[T]`.appendleft(`T`) ;; `!deque[T]`.rotate(`int`)
    `!deque[T]`.extend(`list[T]`[:3]) ;; `!deque[T]`.extendleft(`seq[T]`[:3])
    `!deque[T]`.reverse() ;; if `a!deque[T]`: `a`.pop() ;; if `a!deque[T]`: `a`[-1] = `T`
    if `k@T` in `a!deque[T]`: `a`.remove(`k`) ;; if `bool`: `!list[T]`.clear()
    if `bool`: `!set[K]`.clear() ;; if `bool`: `!dict[K,T]`.clear()
    if `bool`: `!deque[T]`.clear() ;; if `a!deque[T]`.maxlen is None: `a`.insert(`~index`, `T`)
    `!Agent`.energy `~add`= `int` ;; `!Agent`.state = `str` ;; `!Agent`.level = abs(`int`)
    `!Agent`.step(`int`) ;; `!Agent`.RATE = `int` ;; `!Agent`.extra = `T` ;; `!Box` += `int`
    `!Box`.items = `list[int]` ;; `!Box`.size = `int` ;; if `a!Box`: `a`[0] = `int`
    `!Node`.next = `Node` ;; `!Node`.value += `int` ;; `a!Node` = Node(`int`, `a`)
    `!Vec` += `Vec` ;; `!seq[T]` += (`T`,) ;; next(`!it[T]`, None)
"""

# Each lengthens the list `a`. Where a loop may be reading it, the writer adds a limit.
GROWTH = """
    `a!list[T]`.append(`T`) ;; `a!list[T]`.append(`T`) ;; `a!list[T]`.insert(`int` % 7 - 3, `T`)
    `a!list[T]`.extend(`seq[T]`[:3]) ;; `a!list[T]` += `list[T]`[:3] ;; `a!list[T]`[1:2] = `T`, `T`
    heapq.heappush(`a!list[O]`, `O`) ;; bisect.insort(`a!list[O]`, `O`)
    heapq.heappush(`a!list[pair[num,str]]`, (`num`, `str`))
    push(`a!ddict[K,list[T]]`[`K`], `T`) ;; push(`a!dict[K,list[T]]`.setdefault(`K`, []), `T`)
"""

JUMPS = "if `bool`: `~jump`"
EXITS = """
    if `bool`: return `T` ;; if `bool`: return `@T` ;; if `int` % 11 == 3: raise Stuck(`int`)
    assert `int` % 13 != 5, "unlucky" ;; `x:=int` = `risk` if `int` % 5 == 2 else 0
"""
SIDE_EFFECTS = "Agent.made += 1 ;; Hunter.RATE = `int` % 5"

LOOPS = """
for `x=T` in `iter[T]`:
    `loop|x`

for `x=T` in `@iter[T]`:
    `loop|x`

for `i=int` in range(`int` % 7):
    `counted|i`

for `x=K`, `y=T` in `dict[K,T]`.items():
    `loop|x,y`

for `i=int`, `x=T` in enumerate(`iter[T]`):
    `loop|i,x`

for `x=T`, `y=U` in `iter[pair[T,U]]`:
    `loop|x,y`

for `x=K`, `g=it[T]` in groupby(`iter[T]`, key=lambda `y=T`: `K|y`):
    `loop|x,g`

for `x=T` in `iter[T]`:
    if `bool|x`:
        break
    `loop|x`
else:
    `block`

`f=_` = 6
while `a!deque[T]` and (`f` := `f` - 1):
    `x=T` = `a`.popleft()
    `loop|x`

`f=_` = 6
while `a!list[O]` and (`f` := `f` - 1):
    `x=O` = heapq.heappop(`a`)
    `loop|x`

`f=_` = 6
while `a!set[K]` and (`f` := `f` - 1):
    `x=K` = `a`.pop()
    `loop|x`

for `x=T` in `a!list[T]`:
    if `bool|x`:
        `a`.remove(`x`)
    elif len(`a`) < 9:
        `a`.append(`T|x`)

for `x=K` in list(`a!set[K]`):
    if `bool|x`:
        `a`.discard(`x`)
        `a`.add(`K|x`)

for `x=K` in `a!dict[K,T]`:
    `a`[`x`] = `T|x`

for `x=T` in `a!it[T]`:
    `y=T` = next(`a`, `x`)
    `loop|x,y`

`d:=dict[K,T]` = {}
for `x=U` in `iter[U]`:
    `d`[`K|x`] = `T|x`

`d=_` = {`x=Agent`: `int|x` for `x` in `iter[Agent]`}
`n:=int` = `d`.get(`Agent`, len(`d`))
"""

BRANCHES = """
if `bool`:
    `block`

if `@T`:
    `block`
else:
    `block`

match `list[T]`:
    case []:
        `block`
    case [`x=T`, `y=T`] if `bool|x,y`:
        `block|x,y`
    case [`x`, *`r=list[T]`]:
        `block|x,r`

match `seq[int]`:
    case (0 | 1, *_) | (_, _, 2):
        `block`
    case (*_, `x=int`):
        `block|x`

match `dict[str,T]`:
    case {"a": `x=T`, "b": `y=T`}:
        `block|x,y`
    case {"up": `x`, **`r=dict[str,T]`}:
        `block|x,r`

match `Point` if `bool` else `Vec`:
    case Point(0, `x=int`) | Point(x=`x`, y=1):
        `block|x`
    case Vec(`y=float`, _) as `v=Vec`:
        `block|y,v`

match `Agent`:
    case Hunter(energy=`x=int`):
        `block|x`
    case Agent(state="a" | "up"):
        `block`

match `@T`:
    case bool() | None:
        `block`
    case int(`x=int`) | Box(`x`, [_, *_]) | Node(value=`x`):
        `block|x`
    case float() | [_, _] | {1: _}:
        `block`

match `num`, `str`:
    case 1, _:
        `block`
    case `x=num`, "a" | "b":
        `block|x`
"""

HANDLERS = """
try:
    `x:=int` = `risk`
except `~error`:
    `x` = `int`

try:
    `x=int` = `risk`
    `block|x`
except (LookupError, ArithmeticError):
    `block`
except Exception:
    `block`

try:
    `x=int` = `risk`
except `~error`:
    `block`
else:
    `block|x`
finally:
    `block`

try:
    try:
        `!int` = `risk`
    except `~error`:
        `block`
        raise
    finally:
        `block`
except Exception:
    `block`

try:
    for `y=T` in `iter[T]`:
        `x=int` = `risk|y`
        `loop|x,y`
except Exception as `e=_`:
    `!bool` = isinstance(`e`, `~error`)

for `y=int` in `iter[int]`:
    try:
        `!int` += `risk|y`
    except `~error`:
        `~jump`
    finally:
        `loop|y`

try:
    `x:=int` = checked(`int`)
except Stuck as `e=_`:
    `x` = `e`.code
except ValueError as `e`:
    `x` = `e`.args[0] + 1

try:
    try:
        `x:=int` = `risk`
    except `~error` as `e=_`:
        raise Refused(`int`) from `e`
except (Refused, StopIteration, AttributeError):
    `x` = -1

try:
    `x=T`, `y=T` = `iter[T]`
    `block|x,y`
except ValueError:
    pass

try:
    `!set[K]`.remove(`K`)
    del `!dict[K,T]`[`K`]
except KeyError as `e=_`:
    `!K` = `e`.args[0]

try:
    for `x=K` in `a!set[K]`:
        `a` `~algebra`= {`K|x`}
except RuntimeError:
    `block`

try:
    for `x=K` in `a!dict[K,T]`:
        `a`[`K|x`] = `T|x`
except RuntimeError:
    `block`

try:
    while True:
        `x=T` = next(`!it[T]`)
        `!T` = `x`
except StopIteration:
    pass
"""
