"""Templates for programs about text. `writer.py` explains the holes.

A `piece` is a short str that is never empty, and a `bit` is such bytes. Before Python 3.12 an
f-string cannot hold every expression, so its values come through a lambda.
"""

WORDS = {
    "case": "lower upper title capitalize swapcase",
    "strip": "strip lstrip rstrip",
    "pad": "center ljust rjust",
    "find": "find rfind count",
    "locate": "index rindex",
    "affix": "startswith endswith",
    "remove": "removeprefix removesuffix",
    "split": "split rsplit",
    "partition": "partition rpartition",
    "test": "isalpha isalnum isdigit isspace islower isupper istitle isascii",
    "unicode_test": "isdecimal isnumeric isprintable isidentifier",
    "show": "str repr ascii",
    "radix": "bin oct hex str",
    "base": "0 0 2 8 10 16 16 36",
    "codec": "'utf-8' 'utf8' 'ascii' 'latin-1'",
    "lenient": "'ignore' 'replace'",
    "order": "'big' 'little'",
}


def for_both(templates):
    """Templates in which TEXT and PIECE stand for the kinds of a str, and then of bytes."""
    return [
        templates.replace("TEXT", text).replace("PIECE", piece)
        for text, piece in (("text", "piece"), ("bytes", "bit"))
    ]


TEXT, BYTES = for_both("""
    `TEXT` + `TEXT` ;; `TEXT` + `PIECE` ;; `TEXT` * (`int` % 4 - 1) ;; `TEXT`[`~slice`]
    `TEXT`[`int`:`int`] ;; `TEXT`[`int`::`~small`] ;; `TEXT`[:`int`:-`~small`]
    `TEXT`.`~case`() ;; `TEXT`.`~case`() ;; `TEXT`.`~strip`() ;; `TEXT`.`~strip`(`TEXT`)
    `TEXT`.replace(`PIECE`, `&TEXT`) ;; `TEXT`.replace(`TEXT`[:2], `PIECE`, `int`)
    `TEXT`.`~pad`(`int` % 30) ;; `TEXT`.`~pad`(`int` % 30, `PIECE`[:1]) ;; `TEXT`.zfill(`int` % 20)
    `TEXT`.expandtabs(`~index`) ;; `TEXT`.expandtabs() ;; `TEXT`.`~remove`(`PIECE`)
    `PIECE`.join(`list[TEXT]`) ;; `PIECE`.join(`TEXT|x` for `x=TEXT` in `list[TEXT]`[:9])
    `TEXT`.`~partition`(`PIECE`)[`~index`] ;; `TEXT`.split(`PIECE`)[-1]
""")
LISTS = for_both("""
    `TEXT`.`~split`() ;; `TEXT`.`~split`(`PIECE`) ;; `TEXT`.`~split`(`PIECE`, `int`)
    `TEXT`.`~split`(None, `int`) ;; `TEXT`.`~split`(maxsplit=`~small`) ;; `TEXT`.splitlines(`~flag`)
    list(`TEXT`.`~partition`(`PIECE`)) ;; list(set(`TEXT`.split())) ;; sorted(`TEXT`.split(`PIECE`))
    [`a@TEXT`[`i=int`:`i` + `~small`] for `i` in range(len(`a`) % 20)]
""")
INTS = for_both("""
    len(`TEXT`) ;; `TEXT`.`~find`(`PIECE`) ;; `TEXT`.`~find`(`TEXT`[:3], `int`)
    `TEXT`.`~find`(`PIECE`, `int`, `int`) ;; (`TEXT` + `a@PIECE`).`~locate`(`a`)
""")
BOOLS = for_both("""
    `TEXT` `~compare` `TEXT` ;; `TEXT`[:1] == `PIECE` ;; `PIECE` in `TEXT` ;; `TEXT` not in `TEXT`
    `TEXT`.`~test`() ;; `TEXT`[:2].`~test`() ;; `TEXT`.`~affix`(`PIECE`) ;; not `TEXT`
    `TEXT`.`~affix`((`PIECE`, `TEXT`), `int`) ;; `TEXT`.`~affix`(`TEXT`[:1], `int`, `int`)
""")

FORMATS = """
    `~show`(`text`) ;; `~show`(`bytes`) ;; `~show`(`real`) ;; `~radix`(`whole`) ;; str(`bool`)
    `~show`(`list[text]`) ;; repr((`real`, `text`, None)) ;; str({`text`: [`whole`]})
    str(set(`list[text]`)) ;; repr(Point(`int`, `whole`)) ;; format(`text`, '`&text_spec`')
    format(`real`, '`&real_spec`') ;; format(`whole`, '`&whole_spec`')
    format(`real`, ('`&real_spec`', '`&real_spec`')[`bool`]) ;; format(`bool`, '`&whole_spec`')
    (lambda p, q: f'{p:`&real_spec`}|{q:`&whole_spec`}')(`real`, `whole`)
    (lambda p, q: f'{p!r:`&text_spec`}{q = }\\xe9{p!a}')(`text`, `real`)
    (lambda p, q: f'{p:{q % 20}.{q % 23}f} {p:.{q % 19}}')(`real`, `int`)
    '`&real_directive` `&whole_directive`%%' % (`real`, `whole`) ;; '`&text_directive`' % `text`
    '%s=%5r' % (`text`, `real`) ;; '%*.*g' % (`int` % 30 - 9, `int` % 20 - 2, `real`)
    '%(a)s %(b)c' % {'a': `real`, 'b': `int` % 70000}
    '{:`&real_spec`} {k:`&text_spec`}'.format(`real`, k=`text`)
    '{1!r}{0[0]:`&whole_spec`}'.format((`whole`,), `text`)
    '{a:>{b}}'.format_map({'a': `text`, 'b': 9})
"""

EXPRESSIONS = {
    "text": TEXT
    + FORMATS
    + """
        `text`.casefold() ;; chr(`whole` % 0x110000) ;; (`text` + `piece`)[`~index` % -2]
        `bytes`.decode(`~codec`, `~lenient`) ;; `bytes`.decode('latin-1') ;; `bytes`.hex()
        str(`bytes`, 'utf-8', `~lenient`) ;; `numeral` ;; ''.join(sorted(`text`))
        ''.join(reversed(`text`)) ;; ''.join(c.`~case`() for c in `text` if not c.`~test`())
        `text`.translate({97: 'xy', 32: None, 0xDF: 66})
        `text`.translate(str.maketrans('ab', 'ba', ','))
    """,
    "bytes": BYTES
    + """
        `text`.encode(`~codec`, `~lenient`) ;; `text`.encode('utf-8', 'surrogatepass')
        bytes([c ^ 1 for c in `bytes`]) ;; (`int` % 65536).to_bytes(3, `~order`)
        bytes.fromhex(`bytes`.hex()) ;; b'`&text_directive`|`&real_directive`' % (`bytes`, `real`)
        b'`&whole_directive`%c' % (`whole`, `int` % 256) ;; `bytes`.translate(None, `bit`)
    """,
    "piece": "`text`[:2] or `&piece`",
    "bit": "`bytes`[-2:] or `&bit`",
    "list[text]": LISTS[0] + "list(`text`) ;; list(set(`text`)) ;; list(Counter(`text`))",
    "list[bytes]": LISTS[1],
    "int": "".join(part.rstrip() for part in INTS)
    + """
        ord(`piece`[0]) ;; sum(`bytes`) ;; `bit`[-1] ;; `whole` % 50 - 9 ;; hash(`text`) % 64
        int.from_bytes(`bytes`[:2], `~order`) ;; sum(c.`~unicode_test`() for c in `text`)
    """,
    "bool": "".join(part.rstrip() for part in BOOLS)
    + """
        `text`.`~unicode_test`() ;; `text`[-1:].`~unicode_test`() ;; `real` > 1
        `int` % 256 in `bytes`
    """,
    "whole": "`int` ;; int(str(`whole`)) ;; int(hex(`whole`), 0) ;; `whole` // 1000",
    "real": "float(repr(`real`)) ;; `real` / 10 ;; -`real` ;; float(`whole`) ;; `int` / 8",
    "numeral": "str(`whole`) ;; '%.20e' % `real` ;; `numeral`.strip() ;; `numeral`[1:] ;; `text`",
}

STATEMENTS = """
`s:=text` = `text`

`s:=text` = `text`

`s:=bytes` = `bytes`

`n:=int`, `b:=bool` = `int`, `bool`

`w:=list[text]` = `list[text]`

`w:=list[bytes]` = `list[bytes]`

`s:=text` = format(`real`, '`&real_spec`') + format(`whole`, '`&whole_spec`')

`s:=text` = `text`
`s` += `text`

`d:=dict[text,int]` = {}
for `w=text` in `list[text]`:
    `d`[`w`] = `d`.get(`w`, 0) + `int|w`

`d:=set[text]` = set(`list[text]`) `~algebra` set(`list[text]`)

`d:=dict[bytes,text]` = {`w=bytes`: `text|w` for `w` in `list[bytes]`[:9]}

`s:=text` = ''
for `c=text` in `text`:
    if `bool|c`:
        `s` += `text|c`

for `w=text` in `list[text]`[:5]:
    `loop|w`

if `bool`:
    `block`
else:
    `block`

try:
    `n:=whole` = int(`numeral`)
except ValueError:
    `n` = -1

try:
    `n:=whole` = int(`numeral`[:12], `~base`)
except ValueError:
    `n` = -1

try:
    `x:=real` = float(`numeral`)
except ValueError:
    `x` = 0.5

try:
    `t=bytes` = `numeral`.encode('utf-8', 'ignore')
    `x:=real` = float(`t`) + int(`t`[:5])
except ValueError:
    `x` = 0.5

try:
    `s:=text` = `bytes`.decode(`~codec`) + `text`.encode(`~codec`).hex()
except UnicodeError:
    `s` = '?'

try:
    `n:=int` = `text`.`~locate`(`piece`) + ord(`text`[`int`])
except (ValueError, IndexError):
    `n` = -1

try:
    if `bool`:
        raise ValueError('bad %r' % `text`)
    `s:=text` = 'good'
except ValueError as error:
    `s` = str(error)
"""
