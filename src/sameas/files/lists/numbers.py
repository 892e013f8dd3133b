"""The identifiers in a cell of free text, such as `OGRN: 1247700291200, INN 7713226814 (Russia)`."""

import polars as pl

_WORD = r"\p{L}*\p{Ll}\p{L}*"
_DAY = r"(?:\d\d?[./-]\d\d?[./-]|\d\d? [A-Z][a-z]{2,8},? )(?:19|20)\d\d\b|\b(?:19|20)\d\d-\d\d-\d\d\b"
_ASIDES = rf"\([^()]*\)|\b(?:{_DAY})"
_BETWEEN = r"[\n\r;|]|,\s|\s/\s|\s(?:and|or)\s"
_NEXT_LABEL = r"(\d{5})(?:[\s,./]+(\p{L}{3,}[\s:.-]|\d{8})|(\p{L}{3,}:))"
_LABEL = rf"^(?:.*[:#№])?(?:(?:[^\d]*[\s.])?{_WORD}[\s.–—-]+(?:ID\s)?)?[\s.–—-]*"
_CAPITALS = r"^(?:[\p{Lu}./ ]{3,}[\s.–—-]+|INN|OGRN|IMO|ИНН|ОГРН)(\d{7})"  # before fewer digits they tell numbers apart
_REMARK = rf"\s+(?:{_WORD}|[–—-]\s*\p{{L}}+)(?:\W.*)?$"
# Russia's codes for a tax office, a district, a kind of ownership or a trade, which thousands of companies share
_SHARED = r"(?i)^[^\d/]*\b(?:KPP|OKATO|OKTMO|OKOGU|OKOPF|OKFS|OKVED|КПП|ОКАТО|ОКТМО)"
_BIC = r"(?:SWIFT|BIC)\b.*\b([A-Z]{6}[A-Z\d]{2}(?:[A-Z\d]{3})?)\b"


def numbers_in(cell: pl.Expr) -> pl.Expr:
    """A list of them, without labels, dates or remarks. One or two capitals before a number are part of it.

    >>> pl.select(numbers_in(pl.lit("(1) Tax ID No. 7713226814 KPP 771301001 (2) HE 40417"))).item().to_list()
    ['7713226814', 'HE 40417']
    """
    text = cell.fill_null("").str.replace_all(r"\(([^()]*\d{5}[^()]*)\)", ";${1};").str.replace_all(r"\(\d\d?\)", ";")
    text = text.str.replace_all(_ASIDES, " ").str.replace_all(r"(\d{9})/(\d{9})", "${1};${2}")
    for _ in range(2):  # neighbouring matches may overlap
        text = text.str.replace_all(_NEXT_LABEL, "${1};${2}${3}")
    item = pl.element().str.strip_chars()
    number = (
        item.str.replace(_LABEL, "").str.replace(_CAPITALS, "${1}").str.replace(_REMARK, "").str.strip_chars(" .,-")
    )
    number = pl.when(~item.str.contains(_SHARED), number.str.contains(r"\d")).then(number)
    items = text.str.replace_all(_BETWEEN, ";").str.split(";")
    return items.list.eval(pl.coalesce(item.str.extract(_BIC), number)).list.drop_nulls()
