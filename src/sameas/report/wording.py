"""Plain words for the terms of a weight. The terms keep their short names in models and tables."""

import re

_MEASURES = {
    "less covered": "fuller name, share matched",
    "more covered": "briefer name, share matched",
    "cosine": "likeness by rare words",
    "identifying": "rarity of the shared words",
    "key word": "rarest shared word",
    "conflict": "both have words of their own",
    "trigrams": "shared runs of three letters",
    "spelling": "likeness of spelling",
    "sibling": "a word of a sister company",
    "same form": "same legal form",
    "forms differ": "legal forms differ",
    "further names": "other shared names",
    "constant": "start for any two names",
}
_MEASURE = re.compile(rf"(?<=: )({'|'.join(_MEASURES)})$")


def plain_measure(name: str) -> str:
    return _MEASURES.get(name, name)


def plain_term(name: str) -> str:
    """The name of a term in plain words.

    >>> plain_term("name: constant"), plain_term("birth date")
    ('name: start for any two names', 'birth date')
    """
    return _MEASURE.sub(lambda found: plain_measure(found[0]), name)
