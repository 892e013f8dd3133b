"""The characters in which two values differ, leaving aside letter case, punctuation and the order of words."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby, islice, product

Pieces = list[tuple[str, bool]]  # a text in parts, each marked if it differs

ALIKE = 0.5  # the share of common characters from which two words are taken for spellings of one
MOST_WORDS, LONGEST_WORD = 12, 60  # beyond these, words that differ are marked whole
_WORD = re.compile(r"[^\W\d_]+|\d+")


def mark_differences(left: str, right: str) -> tuple[Pieces, Pieces]:
    """Both texts in pieces. Nothing is marked against an empty value.

    >>> mark_differences("Jon Quill", "QUILL, John")
    ([('Jon Quill', False)], [('QUILL, Jo', False), ('h', True), ('n', False)])
    """
    texts, marks = (left, right), (set[int](), set[int]())
    if left == right or not left or not right or (left.isalpha() and right.isalpha() and _is_initial(left, right)):
        return _pieces(left, set()), _pieces(right, set())  # the last is for codes, such as F and female
    if re.sub(r"\d", "0", left) == re.sub(r"\d", "0", right):  # one format, in which order matters
        marks = ({at for at, (a, b) in enumerate(zip(left, right, strict=True)) if a != b},) * 2
    elif "".join(_WORD.findall(left)).casefold() != "".join(_WORD.findall(right)).casefold():
        marks = _unshared(texts)
    return _pieces(left, marks[0]), _pieces(right, marks[1])


def mark_cells(left: Sequence[tuple[str, str]], right: Sequence[tuple[str, str]]) -> list[list[tuple[str, Pieces]]]:
    """The same for several labelled values on each side. A word may move from one of them to another.

    >>> mark_cells([("given", "Jon"), ("family", "Quill")], [("", "Quill Jo")])[0]
    [('given', [('Jo', False), ('n', True)]), ('family', [('Quill', False)])]
    """
    sides, marked = mark_differences(*(" ".join(text for _, text in cells) for cells in (left, right))), []
    for cells, pieces in zip((left, right), sides, strict=True):
        flags = (differs for text, differs in pieces for _ in text)
        marks = [{at for at, differs in enumerate(islice(flags, len(text) + 1)) if differs} for _, text in cells]
        marked.append([(label, _pieces(text, own)) for (label, text), own in zip(cells, marks, strict=True)])
    return marked


def _unshared(texts: tuple[str, str]) -> tuple[set[int], set[int]]:
    words = [{word.start(): word[0] for word in _WORD.finditer(text)} for text in texts]
    known = [set(map(_plain, own.values())) for own in words]
    left, right = (
        {start: word for start, word in own.items() if _plain(word) not in across}
        for own, across in zip(words, reversed(known), strict=True)
    )
    marks = [{start + at for start, word in own.items() for at in range(len(word))} for own in (left, right)]
    if max(len(left), len(right)) <= MOST_WORDS:
        matchers = {
            (a, b): SequenceMatcher(None, list(map(str.lower, left[a])), list(map(str.lower, right[b])))
            for a, b in product(left, right)
            if max(len(left[a]), len(right[b])) <= LONGEST_WORD
        }
        for (a, b), matcher in sorted(matchers.items(), key=lambda item: -item[1].ratio()):
            if a in left and b in right and (matcher.ratio() >= ALIKE or _is_initial(left[a], right[b])):
                del left[a], right[b]
                for block in matcher.get_matching_blocks():
                    marks[0] -= set(range(a + block.a, a + block.a + block.size))
                    marks[1] -= set(range(b + block.b, b + block.b + block.size))
    return marks[0], marks[1]


def _plain(word: str) -> str:
    return word.casefold().lstrip("0")


def _is_initial(one: str, other: str) -> bool:
    return one[0].lower() == other[0].lower() and min(len(one), len(other)) == 1


def _pieces(text: str, marks: set[int]) -> Pieces:
    if not marks:
        return [(text, False)] if text else []
    runs = groupby(enumerate(text), lambda character: character[0] in marks)
    return [("".join(character for _, character in run), marked) for marked, run in runs]
