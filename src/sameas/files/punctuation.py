"""A vectorised count of the separators in delimited text, to check a fast parse against."""

from typing import NamedTuple

import numpy as np

_QUOTE, _CR, _LF = b'"\r\n'
_STEP = 1 << 18  # bytes at a time, so that the masks stay in the processor's cache


class Punctuation(NamedTuple):
    separators: int
    rows: int
    empty_lines: int
    quotes: int


def count_punctuation(data: bytes, start: int, separator: str) -> Punctuation | None:
    """Count from `start`, which follows a line feed. Separators and lines inside quoted cells do not count.

    Returns None for text on which parsers disagree: a quote inside a cell, or a carriage return on its own.
    """
    text = np.frombuffer(data, np.uint8)
    borders_cell = np.zeros(256, np.bool_)
    borders_cell[[ord(separator), _QUOTE, _CR, _LF]] = True
    separators = rows = empty_lines = quotes = 0
    for low in range(start, len(data), _STEP):
        high = min(low + _STEP, len(data))
        chunk, before = text[low:high], text[low - 1 : high - 1]
        is_separator, is_end = chunk == ord(separator), chunk == _LF
        is_empty = is_end & (before == _LF)
        is_stray = None
        if data.find(_CR, low - 1, high) >= 0:
            after_return = before == _CR
            is_stray = after_return & ~is_end
            is_empty |= is_end & after_return & (text[low - 2 : high - 2] == _LF)
        if quotes % 2 or data.find(_QUOTE, low, high) >= 0:
            places = np.flatnonzero(chunk == _QUOTE)
            opening, closing = places[quotes % 2 :: 2], places[1 - quotes % 2 :: 2]
            neighbours = np.concatenate([before.take(opening), text.take(closing + low + 1, mode="clip")])
            if not borders_cell.take(neighbours).all():
                return None
            spans = np.diff(places + 1, prepend=0, append=len(chunk))
            is_bare = np.repeat((np.arange(quotes, quotes + len(spans)) & 1) == 0, spans)
            is_separator &= is_bare
            is_end &= is_bare
            is_empty &= is_bare
            if is_stray is not None:
                is_stray &= is_bare
            quotes += len(places)
        if is_stray is not None and is_stray.any():
            return None
        separators += int(np.count_nonzero(is_separator))
        rows += int(np.count_nonzero(is_end))
        empty_lines += int(np.count_nonzero(is_empty))
    rows += len(data) > start and not data.endswith(b"\n")
    return None if quotes % 2 else Punctuation(separators, rows, empty_lines, quotes)
