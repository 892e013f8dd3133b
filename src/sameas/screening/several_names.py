"""The names that a cell may hold besides being one, as in `Sasha Belov a.k.a. Ilya Vornakov`."""

import re
from itertools import compress, count

import numpy as np

from sameas.screening.profiles import Values

_BETWEEN = re.compile(r"(?i)[;|\n\r]| (?:/|or|formerly|[afn][./]?k[./]?a\.?|d[./]?b[./]?a\.?|t/a|c/o) ")
_BRACKETS = re.compile(r"\(([^()]+ [^()]+)\)")
_LISTED = re.compile(r"[^,]*\w \w[^,]*(?:,[^,]*\w \w[^,]*){2,}")  # one comma would only turn a name round
# What any of those needs. It starts with one set of characters, which is several times faster to look for.
_SIGN = re.compile(r"[;|\n\r(/, ](?:(?<![, ])|(?<=,).*,|(?<= )(?i:or|formerly|[afnd]\.?[kb]\.?a\.?) )")
LONGEST = 5000  # characters that are looked through
LONGEST_COMMA_LIST = 500  # characters that show whether commas part whole names


def with_parts(names: Values, *, brackets: bool) -> Values:
    """Each name, and after it its parts. What a list puts in `brackets` is more often a remark than a name."""
    texts = names.items.tolist()
    marked = {at: _parts(texts[at][:LONGEST], brackets) for at in compress(count(), map(_SIGN.search, texts))}
    after = np.repeat(np.array(list(marked), np.int64) + 1, [len(parts) for parts in marked.values()])
    items = np.insert(names.items, after, [part for parts in marked.values() for part in parts])
    return Values(names.starts + np.searchsorted(after, names.starts, "right"), items)


def _parts(text: str, brackets: bool) -> list[str]:
    parts = text.split(",") if _LISTED.fullmatch(text[:LONGEST_COMMA_LIST]) else _BETWEEN.split(text)
    if brackets:
        parts += _BRACKETS.findall(text)
    return [part for part in map(str.strip, parts) if part and part != text.strip()]
