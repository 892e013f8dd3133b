"""Listed names and dates, altered as people alter them. The draws depend on the seed and the party alone."""

from collections.abc import Callable
from string import ascii_lowercase

import polars as pl

from sameas.names.legal_forms import placed_forms
from sameas.names.phrases import LAST
from sameas.parse.folding import fold

_NAME, _DATE = pl.col("name"), pl.col("birth_date")
_WORDS, _LENGTH = _NAME.str.split(" "), _NAME.str.len_chars()
_PERSON = pl.col("kind").fill_null("person") == "person"
_ORGANISATION = pl.col("kind").fill_null("organisation") == "organisation"
_SHORT = pl.when(_PERSON).then(_NAME.str.replace(" .* ", " ")).otherwise(_NAME)
# Half of each have none of the words by which screening knows a longer text.
_ACCOUNTS = ("executors of {}", "{} account 50318", "{} savings", "late {}")
_PAYMENTS = (
    "pmt ref 77120 in favour of {} thank you",
    "/bnf/{}/inv 88",
    "tuition autumn term {} room 4",
    "gift {} love",
)
_COMPANY = ("helen brandt & {}", "{} or peter novak", "helen brandt, {}", "{} peter novak")
_STRANGER = "helen brandt"
_TYPOS = 4
_CHANGE, _DROP, _ADD, _SWAP = range(_TYPOS)
# How other languages and systems write the same sounds. These are not the rules that screening goes by.
_ROMANISATIONS = {
    "mohammed": "muhammad",
    "muhammad": "mohamed",
    "abdul": "abdoul",
    "ou": "u",
    "u": "ou",
    "kh": "ch",
    "sh": "ch",
    "ch": "tsch",
    "q": "k",
    "j": "dj",
    "y": "i",
    "ee": "i",
    "ov ": "off ",
    "w": "v",
    "ss": "s",
}


def _draw(salt: int, below: pl.Expr | int) -> pl.Expr:
    """A number for each party and `salt`. It is plain arithmetic, since Polars' hashes differ between versions."""
    mixed = (pl.col("draw") + salt * 7919) * 48271 % (2**31 - 1) * 48271 % (2**31 - 1)
    return mixed // 16 % below


def _typo(name: pl.Expr, kind: pl.Expr, salt: int) -> pl.Expr:
    at = _draw(salt, (name.str.len_chars() - 1).clip(1))
    letter = pl.lit(ascii_lowercase).str.slice(_draw(salt + 1, 26), 1)
    one, two = name.str.slice(at, 1), name.str.slice(at + 1, 1)
    middle = pl.concat_list(letter + two, two, one + letter + two, two + one).list.get(kind)
    return name.str.head(at) + middle + name.str.slice(at + 2)


def _without(position: pl.Expr) -> pl.Expr:
    return pl.concat_list(_WORDS.list.head(position), _WORDS.list.slice(position + 1)).list.join(" ")


def _amid(texts: tuple[str, ...], salt: int) -> pl.Expr:
    return pl.concat_list(pl.format(text, _SHORT) for text in texts).list.get(_draw(salt, len(texts)))


def _legal_form() -> str:
    forms = sorted({form for form, place in placed_forms() if place == LAST}, key=lambda form: (-len(form), form))
    return f" (?:{'|'.join(forms)})$"


def _ymd(order: str) -> pl.Expr:
    return _DATE.str.replace(r"^(\d{4})-(\d\d)-(\d\d)$", order)


NAME_ALTERATIONS: dict[str, Callable[[], pl.Expr]] = {
    "one letter changed": lambda: _typo(_NAME, pl.lit(_CHANGE), 1),
    "one letter dropped": lambda: _typo(_NAME, pl.lit(_DROP), 3),
    "one letter added": lambda: _typo(_NAME, pl.lit(_ADD), 5),
    "two letters swapped": lambda: _typo(_NAME, pl.lit(_SWAP), 7),
    "two typos": lambda: _typo(_typo(_NAME, _draw(9, _TYPOS), 10), _draw(12, _TYPOS), 13),
    "words in reverse order": lambda: _WORDS.list.reverse().list.join(" "),
    "two words run together": lambda: _NAME.str.replace(" ", ""),
    "a middle word dropped": lambda: pl.when(_WORDS.list.len() > 2).then(
        _without(1 + _draw(15, (_WORDS.list.len() - 2).clip(1)))
    ),
    "the last word dropped": lambda: pl.when(_WORDS.list.len() > 2).then(_NAME.str.replace(" [^ ]+$", "")),
    "the first name as an initial": lambda: pl.when(_PERSON).then(_NAME.str.replace("^(.)[^ ]+ ", "$1 ")),
    "another transliteration": lambda: (_NAME + " ").str.replace_many(_ROMANISATIONS, leftmost=True).str.strip_chars(),
    "legal form dropped": lambda: pl.when(_ORGANISATION).then(_NAME.str.replace(_legal_form(), "")),
    "legal form changed": lambda: pl.when(_ORGANISATION).then(_NAME.str.replace(_legal_form(), "") + " gmbh"),
    "first and last name alone": lambda: _SHORT,
    "no spaces": lambda: _SHORT.str.replace_all(" ", ""),
    "digits for letters": lambda: _SHORT.str.replace("e", "3").str.replace("o", "0").str.replace("l", "1"),
    "a word contracted": lambda: _NAME.str.replace(
        r"( [a-z][^aeiou ]*)[aeiou]+([^aeiou ]+)[a-z]{3,}([^aeiou ])$", "$1$2$3"
    ),
    "with account words": lambda: _amid(_ACCOUNTS, 18),
    "in a payment's text": lambda: _amid(_PAYMENTS, 19),
    "beside another person": lambda: _amid(_COMPANY, 20),
    "a shared surname": lambda: pl.when(_PERSON).then(_SHORT.str.replace(" ", " and helen ")),
    "a ship's prefix": lambda: pl.when(pl.col("kind") == "vessel").then("m/v " + _NAME),
}
DATE_ALTERATIONS: dict[str, Callable[[], pl.Expr]] = {
    "day and month swapped": lambda: pl.when(_ymd("$3") <= "12").then(_ymd("$1-$3-$2")),
    "a year later": lambda: (_DATE.str.head(4).cast(pl.Int32) + 1).cast(pl.String) + _DATE.str.slice(4),
    "the year alone": lambda: _DATE.str.head(4),
    "twenty years earlier": lambda: (_DATE.str.head(4).cast(pl.Int32) - 20).cast(pl.String) + "-06-15",
}


def alter(parties: pl.DataFrame) -> pl.DataFrame:
    """Test customers, each with the `party` that it is made from. `parties` has a whole-number `draw` for each.

    Every altered name comes `given` alone and with the party's birth date. An altered date comes with one typo in the
    name, since the same name alerts whatever the date. An alteration that changes nothing is left out.
    """
    written = parties["names"].list.first()
    turned = written.str.replace(r"^([^,]+),(.+)$", "$2 $1")
    base = parties.select(
        "party",
        "kind",
        "draw",
        written=written,
        name=fold(turned.zip_with(parties["kind"].eq_missing("person"), written)),
        birth_date=pl.col("birth_dates").list.first().str.replace(" to .*", ""),
        weak=pl.col("weak_names").list.first(),
        number=pl.col("identifiers").list.first(),
    )
    named = [base.with_columns(name="written", alteration=pl.lit("none"))]
    for alteration, change in NAME_ALTERATIONS.items():
        named.append(base.filter(change() != _NAME).with_columns(name=change(), alteration=pl.lit(alteration)))
    names = pl.concat(named)
    dated = [names.drop_nulls("birth_date")]
    for alteration, change in DATE_ALTERATIONS.items():
        label = pl.lit(f"a typo, and the date: {alteration}")
        typo = _typo(_NAME, _draw(16, _TYPOS), 17)
        dated.append(
            base.filter(change() != _DATE, typo != _NAME).with_columns(name=typo, birth_date=change(), alteration=label)
        )
    alone = names.with_columns(birth_date=pl.lit(None, pl.String), given=pl.lit("name"))
    weak = base.filter(_DATE.str.len_chars() == len("2000-12-31"), ~_DATE.str.ends_with("-01-01")).drop_nulls("weak")
    dated.append(weak.with_columns(name="weak", alteration=pl.lit("a weak alias")))
    renamed = base.drop_nulls("number").with_columns(
        name=pl.lit(_STRANGER), birth_date=None, alteration=pl.lit("another name"), identifier="number"
    )
    kinds = {"name": alone, "name and birth date": pl.concat(dated), "name and identifier": renamed}
    cases = pl.concat((own.with_columns(given=pl.lit(given)) for given, own in kinds.items()), how="diagonal_relaxed")
    return cases.select("party", "alteration", "given", "name", "birth_date", "identifier")
