"""Templates of expressions, by the kind that they give. `writer.py` explains the holes.

Templates are separated by ` ;; ` or a new line. None makes a container more than a few elements
longer than its inputs, since it may feed itself in a loop.
"""

WORDS = {
    "small": "1 2 2 3 3 4 5",
    "index": "0 0 0 -1 -1 1 2",
    "slice": "1: :-1 ::-1 ::2 :2 -2: 1:3 : 5:1:-2",
    "add": "+ -",
    "divide": "// %",
    "bitwise": "& | ^",
    "algebra": "& | ^ -",
    "tally": "+ - & |",
    "compare": "< <= == != > >=",
    "equal": "== !=",
    "logic": "and or",
    "extreme": "min max",
    "quantifier": "any all",
    "flag": "True False",
    "combine": "union intersection difference symmetric_difference",
    "update": "update intersection_update difference_update symmetric_difference_update",
    "relation": "issubset issuperset isdisjoint",
    "bisect": "bisect_left bisect_right bisect",
    "best": "nsmallest nlargest",
    "choose": "combinations permutations combinations_with_replacement",
    "while": "takewhile dropwhile filter itertools.filterfalse",
    "jump": "break continue",
    "many": "200 500 1500 4000",
    "memo": "cache lru_cache(None) lru_cache(maxsize=None) lru_cache lru_cache(maxsize=2)",
    "error": "KeyError IndexError ZeroDivisionError ValueError LookupError ArithmeticError Refused "
    "Stuck Exception Exception (KeyError,ValueError) (IndexError,ZeroDivisionError,Stuck)",
}

EXPRESSIONS = {
    "T": """
        `a@list[T]`[`int` % len(`a`)] ;; `a@seq[T]`[`int` % len(`a`)] ;; `@list[T]`[`~index`]
        `@deque[T]`[`~index`] ;; `@dict[K,T]`.get(`K`, `T`) ;; `@dict[K,T]`.get(`K`, `T`)
        `a@dict[K,T]`[`k@K`] if `k` in `a` else `T` ;; `!ddict[K,T]`[`K`]
        `!dict[K,T]`.setdefault(`K`, `T`) ;; `!dict[K,T]`.pop(`K`, `T`)
        `a!list[T]`.pop() if `a` else `T` ;; `a!deque[T]`.popleft() if `a` else `T`
        `pair[T,U]`[0] ;; `pair[U,T]`[-1] ;; `T` if `bool` else `T` ;; `T` `~logic` `T`
        next(`!it[T]`, `T`) ;; next(iter(`iter[T]`), `T`) ;; `T` if `a@opt[T]` is None else `a`
        `~extreme`(`iter[T]`, key=lambda `x=T`: `O|x`, default=`T`)
        reduce(lambda `x=T`, `y=U`: `T|x,y`, `iter[U]`, `T`)
    """,
    "K": "`a!set[K]`.pop() if `a` else `K`",
    "O": """
        `~extreme`(`O`, `O`) ;; `~extreme`(`iter[O]`, default=`O`)
        heapq.heappushpop(`!list[O]`, `O`) ;; `~extreme`(`a@dict[O,N]`, key=`a`.get, default=`O`)
    """,
    "int": """
        `int` `~add` `int` ;; `int` `~add` `int` ;; `int` * `int` % 1009 ;; `int` * `~small`
        `int` `~divide` `~small` ;; `int` `~bitwise` `int` ;; abs(`int`) ;; int(`num`) ;; LIMIT
        len(`list[T]`) ;; len(`set[K]`) ;; len(`dict[K,T]`) ;; len(`deque[T]`) ;; len(`seq[T]`)
        sum(`iter[int]`) ;; sum(`int|x` for `x=T` in `iter[T]`) ;; `Counter[K]`[`K`]
        `Counter[K]`.total() ;; `list[T]`.count(`T`) ;; `seq[K]`.count(`K`)
        `deque[K]`.count(`K`) ;; `a@list[K]`.index(`k@K`) if `k` in `a` else -1
        bisect.`~bisect`(sorted(`iter[O]`), `O`) ;; bisect.`~bisect`(`list[N]`, `num`)
        bisect.`~bisect`(`list[T]`, `int`, key=lambda `x=T`: `int|x`)
        `Point`.x ;; `Point`[1] ;; `Point`.norm() ;; `Edge`.target ;; `Box`.size ;; len(`Box`)
        `Agent`.energy ;; `Agent`.level ;; `Agent`.score() ;; `Agent`.score(bonus=`int`)
        `Agent`.RATE ;; Agent.RATE ;; `Agent`.clamp(`int`) ;; getattr(`Agent`, "kills", `int`)
        `Node`.value ;; `fn`(`int`) ;; `fn`(`int`) ;; mix(*`pair[int,int]`) ;; mix(b=`int`, a=`int`)
        weigh(`int`, *`iter[int]`) ;; weigh(`int`, `int`, scale=`~small`, extra=`int`)
        weigh(**{"first": `int`, "other": `T`}) ;; hash(`pair[int,num]`) % 100
    """,
    "float": """
        `float` `~add` `num` ;; `float` * 0.5 ;; `num` / `~small` ;; math.sqrt(abs(`num`))
        sum(`iter[float]`, 0.0) ;; math.fsum(`iter[N]`) ;; `Vec`.x ;; abs(`Vec`) ;; `Edge`.weight
        math.dist(`Point`, `pair[int,int]`) ;; round(`float`, 1) ;; float(`int`)
    """,
    "num": "`int` ;; `int` ;; `float` ;; `float` ;; `bool` ;; `num` `~add` `num` ;; sum(`iter[N]`)",
    "bool": """
        `int` `~compare` `int` ;; `num` `~compare` `num` ;; `int` % `~small` == 0 ;; not `T`
        `O` `~compare` `O` ;; `T` `~equal` `T` ;; `list[O]` `~compare` `list[O]`
        `K` in `set[K]` ;; `K` not in `dict[K,T]` ;; `T` in `iter[T]` ;; `K` in `frozenset[K]`
        `num` in `set[int]` ;; `num` in `dict[int,T]` ;; `Point` in `set[pair[int,int]]`
        `set[K]` `~compare` `set[K]` ;; `set[K]`.`~relation`(`iter[K]`) ;; `int` in `Box`
        `set[K]` == `frozenset[K]` ;; `Counter[K]` `~compare` `Counter[K]` ;; `Agent` < `Agent`
        `~quantifier`(`bool|x` for `x=T` in `iter[T]`) ;; `@opt[T]` is None ;; bool(`T`)
        `@list[T]` is `@list[T]` ;; `Agent` is not `Agent` ;; isinstance(`Agent`, Hunter)
        isinstance(`num`, (int, tuple)) ;; isinstance(`T`, tuple | dict) ;; type(`num`) is float
        hasattr(`Agent`, "kills") ;; `str` in ("a", "up") ;; `int` in {1, 2, 8}
    """,
    "str": "`Agent`.state ;; `Box`.label ;; ('a', 'b', 'up')[`int` % 3]",
    "opt[T]": "`T` ;; `dict[K,T]`.get(`K`) ;; `T` if `bool` else None ;; next(`it[T]`, None)",
    "pair[T,U]": "(`T`, `U`) ;; (`T`, `U`) ;; (`T`, `U`) ;; `pair[U,T]`[::-1]",
    "pair[K,T]": "`a!dict[K,T]`.popitem() if `a` else (`K`, `T`)",
    "pair[int,int]": "divmod(`int`, `~small`) ;; tuple(`Point`) ;; `Edge`[:2]",
    "seq[T]": """
        tuple(`iter[T]`) ;; (`T`,) ;; (`T`, `T`, `T`) ;; `seq[T]` + (`T`,) ;; (`T`, *`iter[T]`)
        `seq[T]`[`~slice`] ;; (`T`,) * (`int` % 4) ;; `seq[T]`[: `int` % 4] + `seq[T]`[:3]
    """,
    "list[T]": """
        [`T`, `T`] ;; list(`iter[T]`) ;; list(`iter[T]`) ;; [`T|x` for `x=U` in `iter[U]`]
        [`x=T` for `x` in `iter[T]` if `bool|x`] ;; [`T`] * `~small` ;; [*`iter[T]`, `T`]
        [`T|x,y` for `x=K`, `y=U` in `dict[K,U]`.items()] ;; `list[T]`[`~slice`]
        [`T|x,y` for `x=U` in `iter[U]` for `y=int` in range(`int|x` % 3)]
        [`y=T` for `x=U` in `iter[U]` if (`y` := `T|x`)]
        `list[T]`.copy() ;; `list[T]` + `list[T]`[:3] ;; push(`!list[T]`, `T`)
        sorted(`iter[T]`, key=lambda `x=T`: `O|x`, reverse=`~flag`)
        heapq.`~best`(`~small`, `iter[T]`, key=lambda `x=T`: `O|x`)
    """,
    "list[O]": "sorted(`iter[O]`) ;; sorted(`set[O]`, reverse=True) ;; heapq.`~best`(2, `iter[O]`)",
    "list[int]": "`Box`.items ;; list(range(`int` % 6))",
    "list[Agent]": "sorted(`iter[Agent]`) ;; sorted(`iter[Agent]`, key=attrgetter('state'))",
    "list[pair[K,int]]": "`Counter[K]`.most_common() ;; `Counter[K]`.most_common(`~small`)",
    "list[pair[T,O]]": "sorted(`iter[pair[T,O]]`, key=itemgetter(1))",
    "set[K]": """
        {`K`, `K`, `K`} ;; set(`iter[K]`) ;; {`K|x` for `x=T` in `iter[T]`} ;; {*`iter[K]`, `K`}
        `set[K]` `~algebra` `set[K]` ;; `set[K]` `~algebra` `set[K]` ;; `set[K]`.copy()
        `set[K]` `~algebra` `frozenset[K]` ;; `set[K]`.`~combine`(`iter[K]`) ;; set(`dict[K,T]`)
        `set[K]`.union(`iter[K]`, `iter[K]`) ;; `set[K]`.intersection(`set[K]`, `iter[K]`)
        `dict[K,T]`.keys() `~algebra` `set[K]` ;; set().union(*`list[set[K]]`)
    """,
    "set[int]": "set(range(`int` % 9, `int` % 90, `~small`)) ;; {8 * `x=_` for `x` in `iter[int]`}",
    "frozenset[K]": """
        frozenset(`iter[K]`) ;; frozenset(`set[K]`) ;; `frozenset[K]` `~algebra` `set[K]`
        `frozenset[K]`.`~combine`(`iter[K]`) ;; frozenset({`K`, `K`})
    """,
    "dict[K,T]": """
        {`K`: `T`, `K`: `T`} ;; {`K|x`: `T|x` for `x=U` in `iter[U]`} ;; dict(`iter[pair[K,T]]`)
        {`x=K`: `T|x,y` for `x`, `y=U` in `dict[K,U]`.items() if `bool|x,y`} ;; dict(`dict[K,T]`)
        dict.fromkeys(`iter[K]`, `T`) ;; `dict[K,T]`.copy() ;; {**`dict[K,T]`, `K`: `T`}
        dict(`dict[K,T]`) | `dict[K,T]` ;; dict(zip(`iter[K]`, `iter[T]`))
    """,
    "dict[str,T]": "dict(a=`T`, up=`T`) ;; dict(`dict[str,T]`, b=`T`)",
    "dict[str,int]": "`Point`._asdict()",
    "Counter[K]": """
        Counter(`iter[K]`) ;; Counter(`K|x` for `x=T` in `iter[T]`) ;; Counter(`dict[K,int]`)
        `Counter[K]` `~tally` `Counter[K]` ;; `~add``Counter[K]` ;; `Counter[K]`.copy() ;; Counter()
    """,
    "ddict[K,T]": "defaultdict(lambda: `&T`) ;; `ddict[K,T]`.copy() ;; `&ddict[K,T]`",
    "ddict[K,int]": "defaultdict(int) ;; defaultdict(int, `dict[K,int]`)",
    "ddict[K,list[T]]": "defaultdict(list)",
    "ddict[K,set[L]]": "defaultdict(set)",
    "deque[T]": """
        deque(`iter[T]`) ;; deque(`iter[T]`, maxlen=`~small`) ;; deque([`T`]) ;; `deque[T]`.copy()
    """,
    "iter[T]": """
        `list[T]` ;; `list[T]` ;; `seq[T]` ;; `deque[T]` ;; `dict[K,T]`.values() ;; `it[T]`
        `it[T]` ;; `it[T]` ;; `it[T]` ;; `it[T]` ;; `it[T]` ;; `it[T]` ;; `it[T]` ;; `it[T]`
    """,
    "iter[K]": "`set[K]` ;; `set[K]` ;; `frozenset[K]` ;; `dict[K,T]` ;; `dict[K,T]`.keys()",
    "iter[int]": "range(`int` % 6) ;; range(`~small`) ;; range(`int` % 9, 0, -2) ;; `Point`",
    "iter[pair[K,T]]": "`dict[K,T]`.items() ;; `dict[K,T]`.items()",
    "it[T]": """
        iter(`iter[T]`) ;; (`T|x` for `x=U` in `iter[U]`) ;; reversed(`list[T]`)
        (`x=T` for `x` in `iter[T]` if `bool|x`) ;; map(lambda `x=U`: `T|x`, `iter[U]`)
        `~while`(lambda `x=T`: `bool|x`, `iter[T]`) ;; filter(None, `iter[T]`)
        chain(`iter[T]`, islice(`iter[T]`, 3)) ;; islice(`iter[T]`, `~small`, None, `~small`)
        islice(cycle(`iter[T]`), 6) ;; repeat(`T`, `~small`) ;; reversed(`deque[T]`)
        islice(chain.from_iterable(`iter[list[T]]`), 9) ;; compress(`iter[T]`, `iter[int]`)
        starmap(lambda `x=U`, `y=K`: `T|x,y`, `iter[pair[U,K]]`)
    """,
    "it[K]": """
        islice(`Counter[K]`.elements(), 9) ;; reversed(`dict[K,T]`) ;; iter(`set[K]`)
        (`x=K` for `x`, _ in groupby(`iter[K]`))
    """,
    "it[O]": "heapq.merge(sorted(`iter[O]`), sorted(`iter[O]`)[:3]) ;; accumulate(`iter[O]`, max)",
    "it[N]": "islice(accumulate(`iter[N]`), 6) ;; islice(accumulate(`iter[N]`, initial=`N`), 6)",
    "it[int]": """
        islice(count(`int`, `~small`), 4) ;; `Node`.walk() ;; evens(`iter[int]`) ;; iter(`Box`)
        map(`fn`, `iter[int]`)
    """,
    "it[pair[T,U]]": """
        zip(`iter[T]`, `iter[U]`) ;; islice(product(`iter[T]`, `iter[U]`), 9)
    """,
    "it[pair[T,T]]": """
        pairwise(`iter[T]`) ;; islice(`~choose`(`iter[T]`, 2), 9) ;; zip(`a!it[T]`, `a`)
        zip_longest(`iter[T]`, `iter[T]`, fillvalue=`T`)
    """,
    "it[pair[int,T]]": "enumerate(`iter[T]`) ;; enumerate(`iter[T]`, `int`)",
    "it[seq[T]]": """
        `~choose`(islice(`iter[T]`, 4), `int` % 4) ;; product(islice(`iter[T]`, 3), repeat=2)
        zip(*`list[list[T]]`)
    """,
    "Point": """
        Point(`int`, `int`) ;; Point(`int`) ;; Point(y=`int`, x=`int`) ;; Point(*`pair[int,int]`)
        `Point`._replace(x=`int`) ;; Point._make(`pair[int,int]`)
    """,
    "Edge": "Edge(`int`, `int`) ;; Edge(*`Point`, weight=`float`) ;; `Edge`._replace(source=`int`)",
    "Vec": """
        Vec(`float`, `float`) ;; `Vec` + `Vec` ;; `Vec` * 0.5 ;; 2 * `Vec` ;; -`Vec`
        replace(`Vec`, y=`float`) ;; sum(`iter[Vec]`, Vec(0.0, 0.0))
    """,
    "Box": """
        Box(`int`) ;; Box(`int`, `list[int]`) ;; Box(size=`int`, label=`str`)
        replace(`Box`, size=`int`)
    """,
    "Agent": """
        Agent(`int`) ;; Hunter(`int`, state=`str`) ;; `!Agent`.step(`int`) ;; `Agent`.fresh()
        (Agent if `bool` else Hunter)(`int`) ;; type(`Agent`)(`int`)
    """,
    "Node": "Node(`int`) ;; Node(`int`, `Node`) ;; `a@Node`.next or `a`",
    "fn": "lambda `x=int`: `int|x` ;; `Agent`.score ;; `Agent` ;; mix",
    # An int, unless it raises.
    "risk": """
        `list[int]`[`int`] ;; `seq[int]`[`int`] ;; `deque[int]`[`int`] ;; `dict[K,int]`[`K`]
        `dict[K,int]`[`K`] ;; `int` `~divide` (`int` % 3) ;; int(`float` / (`int` % 2))
        `list[T]`.index(`T`) ;; `!list[int]`.pop(`int`) ;; `!dict[K,int]`.pop(`K`) ;; `Box`[`int`]
        `!set[int]`.pop() ;; `!deque[int]`.popleft() ;; heapq.heappop(`!list[int]`)
        `~extreme`(`x=int` for `x` in `iter[int]` if `bool|x`) ;; math.isqrt(`int` - 3)
        checked(`int`) ;; checked(`int`) ;; sum(map(checked, `iter[int]`)) ;; next(`!it[int]`)
        len(sorted(`iter[int]`, key=checked)) ;; sum([9 // `x=int` for `x` in `iter[int]`])
        len(list(zip(`iter[T]`, `iter[U]`, strict=True))) ;; `Agent`.kills ;; `Node`.next.value
    """,
}

# These make no container and only read captured ones, so that their loops can be vectorised.
NUMERIC_EXPRESSIONS = {
    "N": """
        `a@list[N]`[`int` % len(`a`)] ;; `a@seq[N]`[`int` % len(`a`)] ;; `@list[N]`[`~index`]
        `@dict[int,N]`.get(`int` % 9, `N`) ;; `@dict[pair[int,int],N]`.get((`int` % 4, 1), `N`)
        `a@list[list[N]]`[`int` % len(`a`)][`~index`] ;; `a@list[pair[N,N]]`[`int` % len(`a`)][1]
        `@dict[str,N]`.get("a", `N`) ;; `N` if `bool` else `N` ;; `~extreme`(`N`, `N`)
        `N` `~add` `N` ;; `N` `~add` `N` ;; `N` * `~small` ;; abs(`N`)
    """,
    "int": """
        `int` * `int` % 1009 ;; `int` `~divide` `~small` ;; `int` `~bitwise` `int` ;; LIMIT
        `@Agent`.energy ;; `@Agent`.level ;; `@Agent`.score(`int`) ;; Agent.RATE ;; `@Point`.x
        `a@list[Point]`[`int` % len(`a`)].y ;; `a@list[Agent]`[`int` % len(`a`)].score()
        `@Box`[0] ;; mix(`int`, `int`) ;; `@Counter[int]`[`int` % 9] ;; len(`@list[N]`)
        bisect.`~bisect`(`@list[N]`, `N`) ;; `@Node`.value ;; `@list[int]`[`int` % 3]
    """,
    "float": """
        `float` * 0.5 + `int` ;; `int` / `~small` ;; math.sqrt(abs(`float`)) ;; `@Vec`.x
        abs(`@Vec`) ;; `@Edge`.weight ;; `a@list[Vec]`[`int` % len(`a`)].y
    """,
    "num": "`int` ;; `float`",
    "bool": """
        `N` `~compare` `N` ;; `int` `~compare` `float` ;; `int` % `~small` == 0
        `int` % 9 in `@set[int]` ;; `int` in `@dict[int,N]` ;; `int` in `@frozenset[int]`
        (`int` % 3, `int` % 3) in `@set[pair[int,int]]` ;; `int` not in `@list[int]`
        `@Agent`.state == "a" ;; `bool` `~logic` `bool`
    """,
}
