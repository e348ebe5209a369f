"""Numbers as people write them: the one grammar of files and of the command line."""

import polars as pl

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|kr\.?|zł)"
_BEFORE, _AFTER = rf"^([-+(]?)\s*({_CURRENCY})\s*", rf"\s*({_CURRENCY})\s*([-)]?)$"
_SPACERS = " '\N{RIGHT SINGLE QUOTATION MARK}\xa0\u202f"
# Either a thousand and more, or a number with three decimals.
_AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_EXPONENT = r"([eE][+-]?[0-9]+)?"
_PLAIN = rf"^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}|(?i:inf|infinity))$"


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def usual_mark(separator: str) -> str:
    return "," if separator == ";" else "."


def _grouped(mark: str) -> str:
    """In threes or, as in India, in twos before the last three."""
    group = f"[{other_mark(mark)}{_SPACERS}]"
    return rf"^[+-]?[1-9]([0-9]{{0,2}}({group}[0-9]{{3}})+|[0-9]?(,[0-9]{{2}})+,[0-9]{{3}})"


def bare(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """With no currency, and a leading minus for a negative; and each cell's currency, if any."""
    text = cells.str.strip_chars()
    if not text.str.contains(r"[^0-9.,eE+-]|-$").any():
        return text, text.clear(len(text))
    text = text.str.replace("\N{MINUS SIGN}", "-", literal=True)
    currencies = text.str.extract(_BEFORE, 2).fill_null(text.str.extract(_AFTER, 1))
    text = text.str.replace(rf"{_BEFORE}(.*[0-9][-)]?)$|^(.*[0-9]\)?){_AFTER}", "${1}${3}${4}${6}")
    # In a price, 5,- is five exactly.
    text = text.str.replace(r"([0-9])[.,]-+$", "${1}")
    return text.str.replace(r"^\(\s*([0-9.,].*?)\s*\)$|^([0-9.,].*)-$", "-${1}${2}"), currencies


def plain(text: pl.Series, mark: str) -> pl.Series:
    """`bare` cells as `float` reads them, with null for any that is not a number."""
    group = f"[{other_mark(mark)}{_SPACERS}]"
    if text.str.contains(group).any():
        is_grouped = text.str.contains(rf"{_grouped(mark)}([{mark}][0-9]*)?$").fill_null(False)
        text = text.str.replace_all(group, "").zip_with(is_grouped, text)
        text = text.str.replace_all(group, "?")
    text = text.str.replace(",", ".", literal=True)
    return text.set(~text.str.contains(_PLAIN).fill_null(False), None)


def are_ambiguous(text: pl.Series) -> pl.Series:
    return text.str.contains(_AMBIGUOUS).fill_null(False)


def clear_mark(text: pl.Series, separator: str) -> str | None:
    """The decimal mark that some `bare` cell shows beyond doubt."""
    clear = text.filter(~are_ambiguous(text))
    for mark in (usual := usual_mark(separator), other_mark(usual)):
        decimals = rf"(^[+-]?[0-9]*|{_grouped(mark)})[{mark}][0-9]+{_EXPONENT}$"
        # With points, this could be an address or a version.
        millions = r"|^[+-]?[1-9][0-9]{0,2}(,[0-9]{2,3})+,[0-9]{3}$" * (mark == ".")
        if clear.str.contains(decimals + millions).any():
            return mark
    return None
