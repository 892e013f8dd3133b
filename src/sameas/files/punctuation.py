"""A count of the separators and rows in delimited text, to check a fast parse against.

It is fast because each kind of character becomes a mask of one bit a byte, so one operation covers 64 bytes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type _Mask = NDArray[np.uint64]
_STEP = 1 << 20  # bytes at a time, so that the masks stay in the processor's cache


class Punctuation(NamedTuple):
    """The counts of the marks that give a delimited text its shape."""

    separators: int
    rows: int
    empty_lines: int
    quotes: int
    is_wrapped: bool
    """Whether a quoted cell holds a line end."""


def count_punctuation(data: bytes, start: int, separator: str) -> Punctuation | None:
    """Count from `start`, where a row begins. Separators and line ends inside quoted cells do not count.

    Returns None for text on which parsers disagree: a quote inside a cell, or a carriage return on its own.
    """
    separators = rows = empty_lines = quotes = 0
    is_wrapped = False
    while start < len(data):
        end = data.find(b"\n", start + _STEP) + 1 or len(data)
        text = np.frombuffer(data, np.uint8, end - start, start)
        if text[-1] != ord("\n"):
            text = np.append(text, np.uint8(ord("\n")))
        is_separator, is_feed = _mask(text, separator), _mask(text, "\n")
        is_return, is_quote = (
            _mask(text, mark) if data.find(ord(mark), start, end) >= 0 else np.zeros_like(is_feed) for mark in '\r"'
        )
        is_bare = ~is_quote
        if quotes % 2 or is_quote.any():
            is_bare = ~_odd_so_far(is_quote, quotes % 2)
            is_border = is_separator | is_feed | is_return | is_quote
            opens_late = is_quote & ~is_bare & ~_after(is_border, first=1)
            closes_early = _after(is_quote & is_bare) & ~is_border
            if (opens_late | closes_early).any():
                return None
            quotes += _count(is_quote)
            is_wrapped |= bool(((is_feed | is_return) & ~is_bare).any())
        is_line_start = _after(is_feed, first=1)
        if is_return.any():
            if (_after(is_return & is_bare) & ~is_feed).any():
                return None
            is_line_start |= _after(is_return & is_line_start)
        separators += _count(is_separator & is_bare)
        rows += _count(is_feed & is_bare)
        empty_lines += _count(is_feed & is_bare & is_line_start)
        start = end
    return None if quotes % 2 else Punctuation(separators, rows, empty_lines, quotes, is_wrapped)


def _mask(text: NDArray[np.uint8], mark: str) -> _Mask:
    bits = np.packbits(text == ord(mark), bitorder="little")
    return np.append(bits, np.zeros(-len(bits) % 8, np.uint8)).view("<u8")


def _after(mask: _Mask, first: int = 0) -> _Mask:
    """The bytes that follow a marked byte. `first` is the answer for the first byte."""
    moved: _Mask = np.left_shift(mask, 1)
    moved[1:] |= mask[:-1] >> 63
    moved[0] |= first
    return moved


def _odd_so_far(mask: _Mask, earlier: int) -> _Mask:
    """The bytes at which the number of marks, counting the `earlier` ones, is odd: the inside of quotes."""
    odd = mask.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    own = odd >> 63
    carried = np.bitwise_xor.accumulate(own) ^ own ^ np.uint64(earlier)
    odd ^= -carried
    return odd


def _count(mask: _Mask) -> int:
    return int(np.bitwise_count(mask).sum())
