"""A column of strings as two flat arrays, which is how kernels read text."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.runtime.arrays import Array, Chars, Longs
from sameas.runtime.kernel import pasted
from sameas.runtime.threads import in_batches


class Texts(NamedTuple):
    """Text `i` is `chars[starts[i]:starts[i + 1]]`."""

    chars: Chars  # the code points of every text, end to end
    starts: Longs  # one more than there are texts


def pack(values: pl.Series) -> Texts:
    """The values as `Texts`. A null is an empty text.

    Both arrays are always writable and contiguous, since Numba would compile a kernel again for any other kind.

    >>> pack(pl.Series(["Zoë", None, "Li"]))
    Texts(chars=array([ 90, 111, 235,  76, 105], dtype=uint32), starts=array([0, 3, 3, 5]))
    """
    strings = values.cast(pl.String).fill_null("")
    starts = np.zeros(len(strings) + 1, np.int64)
    np.cumsum(strings.str.len_chars().to_numpy(), dtype=np.int64, out=starts[1:])
    chars = np.empty(starts[-1], np.uint32)

    def fill(some: slice) -> None:
        chars[starts[some.start] : starts[some.stop]] = _code_points(strings[some].str.join("").item())

    in_batches(fill, len(strings))
    return Texts(chars, starts)


def pack_one(value: str) -> Texts:
    """One string as `Texts`, without the cost of making a Series."""
    return Texts(_code_points(value).astype(np.uint32), np.array([0, len(value)], np.int64))


def _code_points(text: str) -> Array:
    return np.frombuffer(text.encode(), np.uint8) if text.isascii() else np.frombuffer(text.encode("utf-32-le"), "<u4")


def longest_text(texts: Texts) -> int:
    """The most characters in any one text, which is what `new_scratch` needs to know."""
    return int(np.diff(texts.starts).max(initial=0))


@pasted
def text_at(texts: Texts, i: int) -> Chars:
    """Text `i`, as a view."""
    return texts.chars[texts.starts[i] : texts.starts[i + 1]]
