"""Similarity of two texts by their q-grams, for kernels to call. `scratch` comes from `new_scratch`."""

from sameas.runtime.arrays import Chars, ULongs
from sameas.runtime.kernel import step
from sameas.strings.scratch import ONE, TABLE, wipe


@step
def qgram_similarity(a: Chars, b: Chars, scratch: ULongs, q: int) -> float:
    """Dice's coefficient: the runs of `q` characters that the texts share, over the mean number that they have.

    There is no padding, and a repeated run counts as often as both texts have it. A text shorter than `q` has no
    runs, so it scores 1 against itself and 0 against anything else. Trying every pair of runs is quadratic, but for
    names and addresses it needs no hashing or sorting.
    """
    a_grams, b_grams = len(a) - q + 1, len(b) - q + 1
    if a_grams < 1 or b_grams < 1:
        return 1.0 if len(a) == len(b) and _begins_with(a, b) else 0.0
    taken = scratch[TABLE : TABLE + b_grams]
    shared = 0
    for i in range(a_grams):
        gram = a[i : i + q]
        for j in range(b_grams):
            if b[j] == gram[0] and not taken[j] and _begins_with(b[j:], gram):
                taken[j] = ONE
                shared += 1
                break
    wipe(taken)
    return 2 * shared / (a_grams + b_grams)


@step
def _begins_with(text: Chars, prefix: Chars) -> bool:
    """`text` must be at least as long as `prefix`."""
    same = 0
    while same < len(prefix) and text[same] == prefix[same]:
        same += 1
    return same == len(prefix)
