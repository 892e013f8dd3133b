"""Words of personal names keep a mark of their script: `WORD~s`, and for Han `WORD~sCHARACTERS`."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from sameas.names.scripts import ARABIC, HAN, HANGUL, plain_lines
from sameas.parse.folding import fold
from sameas.parse.masking import rewrite_where
from sameas.runtime.arrays import Bytes

MARK = "~"
SIMPLIFIED_FILE = Path(__file__).with_name("data") / "simplified.txt"
_SERVANT = r"\babd(?:ou|[aeou])l[ -]?([a-km-z][a-z]{3,})"  # Abdulrahman is abd and rahman, as it is from Arabic script


def marked_words(texts: pl.Series, folded: pl.Series, *, whole: bool) -> pl.Series:
    """The `folded` names, with marks. A `whole` Chinese or Korean name has a comma after its family name.

    >>> names = pl.Series(["郭伟霞", "김정은", "عبدالرحمن", "Abdulrahman"])
    >>> marked_words(names, fold(names), whole=True).to_list()
    ['guo~2郭,weixia~2伟霞', 'gim~3,jeong~3 eun~3', 'abd al rhmn~1', 'abd rahman']
    """
    folded = rewrite_where(folded, folded.str.contains("abd"), lambda some: some.str.replace_all(_SERVANT, "abd $1"))
    if (texts.str.len_bytes() <= texts.str.len_chars() * 3 // 2).all():
        return folded
    for script, spell in ((r"\p{Han}", _han), (r"\p{Hangul}", _hangul), (r"\p{Arabic}\p{M},،", _arabic)):
        rows = texts.str.contains(rf"^[{script}\s]{{1,{'' if spell is _arabic else 5}}}$").arg_true()
        if len(rows):
            folded = folded.clone().scatter(rows, spell(texts.gather(rows), whole))
    return folded


def _han(texts: pl.Series, whole: bool) -> pl.Series:
    """The given name is one word in Latin letters."""

    def word(characters: pl.Series) -> pl.Series:
        return fold(characters).str.replace_all(" ", "") + f"{MARK}{HAN}" + characters

    turned = texts.str.replace(r"^\s*(\S\S)\s+(\S)\s*$", "$2$1") if whole else texts  # as a Western form has it
    bare = turned.str.replace_all(r"\s", "").str.replace_many(_simplified())
    in_two = word(bare.str.head(1)) + "," + word(bare.str.slice(1))
    return in_two.zip_with(bare.str.len_chars() > 1, word(bare)) if whole else word(bare)


@cache
def _simplified() -> dict[str, str]:
    _, *lines = SIMPLIFIED_FILE.read_text(encoding="utf-8").splitlines()
    return {pair[0]: pair[1] for line in lines for pair in line.split()}


def _hangul(texts: pl.Series, whole: bool) -> pl.Series:
    syllables = _with_mark(fold(texts), HANGUL)
    return syllables.str.replace(" ", ",") if whole else syllables


def _arabic(texts: pl.Series, whole: bool) -> pl.Series:
    words = pl.Series(plain_lines(texts.to_list())).str.replace_all(r"\babd allah\b", "abdallah")
    return _with_mark(words.str.replace_all(r"\bbn\b", "bin"), ARABIC).str.replace_all(rf"\b(al|bin|abd){MARK}.", "$1")


def _with_mark(words: pl.Series, script: int) -> pl.Series:
    return words.str.replace_all("([a-z]+)", f"${{1}}{MARK}{script}")


def in_latin(words: pl.Series) -> pl.Series:
    """Without their marks."""
    return rewrite_where(words, words.str.contains(MARK, literal=True), lambda some: some.str.replace(f"{MARK}.*", ""))


def scripts_of(words: pl.Series) -> Bytes:
    scripts, rows = np.zeros(len(words), np.uint8), words.str.contains(MARK, literal=True).arg_true()
    scripts[rows.to_numpy()] = words.gather(rows).str.extract(f"{MARK}(.)").fill_null("0").cast(pl.UInt8).to_numpy()
    return scripts
