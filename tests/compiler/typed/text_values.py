"""Literals for programs about text. Each function gives source, and takes a limit on its size.

`text` is any str, `numeral` one that is a number or nearly so, `real` a float that is hard to print
and `whole` an int of any width. The specs and directives are bare, to go inside a string.
"""

import math
import struct

ASCII = [*"aabbeeABZz019  ,,.-_=:/", "ab", "the", "The", "aa", "it's", "if", "x1", ", ", "  "]
CONTROLS = [*"\t\n\n\r\x0b\x0c\x1c\x1d\x1e\x1f\x00\x7f'\"\\%{}", "\r\n"]
SPACES = "\x85\xa0\u1680\u2003\u2028\u2029\u202f\u3000"
# The zeros of some other scripts.
ZEROS = "\u0660\u0966\uff10\U0001d7ce"
# Sharp s, dotted and dotless i, sigmas, digraphs, ligatures, and others that change their length.
CASED = "\xdf\u1e9e\u0130\u0131\u03a3\u03a3\u03c3\u03c2\u01c4\u01c5\u01c6\ufb01\ufb03\u0149\u1f88"
CASED += "\u0390\u0345\u02b0\xe9\xc9\xb5\xff\u017f\u212a\u2167\u24b6\U00010400\U00010428"
OTHERS = "\xb2\xbd\u0663\uff15\u4e09\u20ac\u0301\xad\u200b\ufeff\uffff\U0001f600\U0010ffff\x80"
SURROGATES = "\ud800\udbff\udc80\udfff"
WIDE = [*SPACES, *CASED, *CASED, *OTHERS, *SURROGATES]
MIXES = [ASCII, ASCII, ASCII + CONTROLS, ASCII * 3 + CONTROLS + WIDE, ASCII + WIDE]
# Around the widths of words, vectors and the index of a long str.
LONG = [7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 129, 300]

REALS = [0.0, 0.5, 1.5, 2.5, 0.125, 0.1, 1e15, 1e16, 1e17, 1e22, 1e23, 1e-4, 1e-5, 9.5, 99.95]
REALS += [5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, math.inf, math.nan, 999999.5]
WORDS = ["inf", "Infinity", "nan", "NAN", "in", "", ".", "e5", "0x", "0_0", "00", "1e", "1e999"]


def any_text(rng, most):
    count = rng.choice(LONG) if most > 4 and rng.random() < 0.08 else rng.randint(0, most)
    text = "".join(rng.choices(rng.choice(MIXES), k=count))
    return text + chr(rng.randrange(0x110000 >> rng.choice([0, 4, 8]))) * (rng.random() < 0.03)


def any_bytes(rng, most):
    text = any_text(rng, most).encode("utf-8", "surrogatepass")
    return text + rng.randbytes(2) if rng.random() < 0.1 else text


def any_real(rng):
    match rng.randrange(7):
        case 0:
            x = rng.choice(REALS)
        case 1:
            (x,) = struct.unpack("d", rng.randbytes(8))
        case 2:
            x = rng.randrange(10**5) / 2 ** rng.randrange(12)
        case 3:
            x = round(rng.uniform(0, 10 ** rng.randrange(8)), rng.randrange(5))
        case 4:
            x = math.ldexp(rng.choice([1, 1, 3, rng.random()]), rng.randint(-1074, 1021))
        case 5:
            x = float(f"{rng.choice([1, 5, 25, 95, 9995])}e{rng.randint(-25, 25)}")
        case _:
            x = rng.random() * 10 ** rng.randint(-6, 18)
    x = math.nextafter(x, rng.choice([0, math.inf])) if rng.random() < 0.1 else x
    return -x if rng.random() < 0.3 else x


def any_whole(rng):
    size = rng.choice([rng.getrandbits(rng.randint(1, 63)), 10 ** rng.randrange(19)])
    return (size - rng.randrange(2)) * rng.choice([1, 1, -1])


def any_numeral(rng):
    whole, real = any_whole(rng), any_real(rng)
    style = rng.choice(["d", "d", "d", "_d", "+d", "#x", "#_b", "#o", "X", "06"])
    options = [format(whole, style), str(whole % 10 ** rng.randint(1, 9)), repr(real)]
    options += [format(real, rng.choice(["_.3f", ".25e", ".17G", "#.0f"])), rng.choice(WORDS)]
    (text,) = rng.choices(options, [4, 3, 2, 2, 1])
    if rng.random() < 0.15:
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice("__ .eE-+0x\x00\xb2\xa0") + text[at:]
    if rng.random() < 0.1:
        zero = ord(rng.choice(ZEROS))
        text = text.translate({ord("0") + digit: zero + digit for digit in range(10)})
    margins = rng.choices(" \t\n\x0b\x1c" + SPACES, k=2) if rng.random() < 0.2 else ("", "")
    return text.join(margins)


def maybe(rng, chance, options):
    return str(rng.choice(options)) if rng.random() < chance else ""


def spec(rng, types, signs="+- ", flags="#0", groups=",_", precisions=(0, 1, 2, 3, 6, 12, 17, 25)):
    align = maybe(rng, 0.35, "<>^=" if signs else "<>^")
    return "".join(
        [
            align and maybe(rng, 0.6, "*0<\xe9") + align,
            signs and maybe(rng, 0.3, signs),
            *(maybe(rng, 0.2, flag) for flag in flags),
            maybe(rng, 0.6, range(1, 26)),
            groups and maybe(rng, 0.3, groups),
            maybe(rng, 0.7 if precisions else 0, [f".{each}" for each in precisions]),
            maybe(rng, 0.8, types),
        ]
    )


def whole_spec(rng, most):
    types, groups = rng.choice([("d", ",_"), ("boxX", "_"), ("ef%", ",")])
    return spec(rng, types, groups=groups, precisions=())


def directive(rng, types):
    flags = "".join(maybe(rng, 0.2, flag) for flag in "-+ #0")
    sizes = maybe(rng, 0.5, range(1, 22)) + maybe(rng, 0.5, [".", ".1", ".2", ".5", ".20"])
    return f"%{flags}{sizes}{rng.choice(types)}"


def real_source(rng, most):
    x = any_real(rng)
    return f"({x})" if math.isfinite(x) else f"float('{x}')"


TEXT_LITERALS = {
    "text": lambda rng, most: ascii(any_text(rng, most)),
    "bytes": lambda rng, most: repr(any_bytes(rng, most)),
    "piece": lambda rng, most: ascii(rng.choice(rng.choice(MIXES))),
    "bit": lambda rng, most: repr(rng.choice(ASCII + CONTROLS).encode()),
    "numeral": lambda rng, most: ascii(any_numeral(rng)),
    "real": real_source,
    "whole": lambda rng, most: f"({any_whole(rng)})",
    "real_spec": lambda rng, most: spec(rng, "eEfffFggG%", flags="z#0"),
    "whole_spec": whole_spec,
    "text_spec": lambda rng, most: spec(rng, "s", signs="", flags="0", groups=""),
    "real_directive": lambda rng, most: directive(rng, "eEffFgG"),
    "whole_directive": lambda rng, most: directive(rng, "ddiuoxX"),
    "text_directive": lambda rng, most: directive(rng, "ssra"),
}
