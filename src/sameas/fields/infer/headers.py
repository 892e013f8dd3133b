"""What a column's header says about it."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

COMPOUND_LETTERS = 6  # shorter entries turn up inside unrelated words: "state" in "statement"
LONGEST_PHRASE = 4  # words; no entry of the vocabulary needs more
LONGEST_PART = 30  # letters; likewise
SOLID_PART = 4  # letters; a word cut into nothing but shorter scraps ("de-no-de") was cut by chance

NOT_EVIDENCE = ("bookkeeping", "derived", "row_key")  # meanings in the vocabulary that are not roles

_WORD = re.compile(r"[^\W\d_]+|\d+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_AUTOMATIC = re.compile(r"(col|column|field|var|v|f|c|x|attr|unnamed|sarake|spalte|kolumn)?\d*|[a-z]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "æ": "ae", "ł": "l"})


@dataclass(frozen=True)
class Header:
    """A header, read without looking at the values."""

    words: tuple[str, ...]
    roles: tuple[str, ...] = ()  # likeliest first; may also be one of NOT_EVIDENCE
    topic: str = ""  # "birth", "town", "passport"...
    owner: str = ""  # "mother", "spouse"...; empty for the person that the row describes
    rest: str = ""  # the words that the vocabulary does not explain
    year: int | None = None

    @property
    def label(self) -> str:
        """The header in one spelling, whatever its case and spacing."""
        return "_".join(self.words) or "column"

    @property
    def key(self) -> str:
        """What two spellings of one header share."""
        return "".join(self.words)

    @property
    def automatic(self) -> bool:
        """Whether a program made the header up, as with `col3`."""
        return _AUTOMATIC.fullmatch(self.key) is not None


class _Meaning(NamedTuple):
    rank: int
    roles: tuple[str, ...]
    topic: str


class _Vocabulary(NamedTuple):
    anywhere: dict[str, _Meaning]
    alone: dict[str, _Meaning]
    owners: dict[str, str]
    events: dict[str, str]
    filler: frozenset[str]
    parts: frozenset[str]  # every word above


@cache
def _vocabulary() -> _Vocabulary:
    data = tomllib.loads(Path(__file__).with_name("headers.toml").read_text(encoding="utf-8"))
    anywhere: dict[str, _Meaning] = {}
    alone: dict[str, _Meaning] = {}
    for rank, entry in enumerate(data["meaning"]):
        meaning = _Meaning(rank, tuple(entry["roles"]), entry.get("topic", ""))
        anywhere |= dict.fromkeys(entry.get("words", "").split(), meaning)
        alone |= dict.fromkeys(entry.get("alone", "").split(), meaning)
    owners, events = (
        {word: name for name, words in data[section].items() for word in words.split()}
        for section in ("owners", "events")
    )
    filler = frozenset(data["filler"].split())
    return _Vocabulary(anywhere, alone, owners, events, filler, filler.union(anywhere, alone, owners, events))


def header_words(header: str) -> tuple[str, ...]:
    """Cut a header into lower-case words without accents.

    >>> header_words("Syntymäaika"), header_words("addressLine2")
    (('syntymaaika',), ('address', 'line', '2'))
    """
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", header) if not unicodedata.combining(letter))
    return tuple(_WORD.findall(_CAMEL_HUMP.sub(" ", bare).casefold().translate(_PLAIN_LETTERS)))


def read_header(header: str) -> Header:
    """Look a header up in the vocabulary.

    >>> found = read_header("Mother's date of birth")
    >>> found.roles, found.topic, found.owner
    (('date',), 'birth', 'mother')
    """
    known = _vocabulary()
    words = header_words(header)
    letters = [part for word in words if not word.isdigit() for part in _cut(word, LONGEST_PHRASE) or [word]]
    if Header(words).automatic and words not in (("y",), ("m",), ("d",)):
        return Header(words, ("row_key",) if letters == ["unnamed"] else ())
    owners = [known.owners[word] for word in letters if word in known.owners]
    owner = min(owners, key=lambda name: name == "contact", default="")  # an emergency contact is kin
    event = next((known.events[word] for word in letters if word in known.events), "")
    qualifiers = known.filler | known.owners.keys() | known.events.keys()
    core = [word for word in letters if word not in qualifiers]

    meaning = known.alone.get("".join(letters)) or known.alone.get("".join(core))
    rest: list[str] = []
    if meaning is None:
        meaning, rest = _best_phrase(letters)
        rest = [word for word in rest if word not in qualifiers]
    if meaning is None:
        meaning, rest = _best_compound(core), []
    if meaning is None and event and not core:
        meaning = _Meaning(0, ("date", "place"), event)
    if meaning is None and owner and not core:
        meaning = _Meaning(0, ("full_name",), "")
    if meaning is None:
        return Header(words, owner=owner, rest="_".join(core))

    roles, topic = meaning.roles, meaning.topic
    if owner == "employer" and roles[0] == "full_name":
        roles = ("organisation_name",)
    if event and roles[0] in ("date", "year", "month", "day", "age", "country", "place"):
        topic = f"{event}_{topic}" if topic in ("region", "district") else event
    year = next((int(word) for word in words if re.fullmatch(r"(18|19|20)\d\d", word)), None)
    return Header(words, roles, topic, owner, "_".join(rest), year)


def _best_phrase(words: list[str]) -> tuple[_Meaning | None, list[str]]:
    """The winning meaning among runs of whole words, and the words that no run explains."""
    anywhere = _vocabulary().anywhere
    found = {
        (start, stop): meaning
        for start in range(len(words))
        for stop in range(start + 1, min(start + LONGEST_PHRASE, len(words)) + 1)
        if (meaning := anywhere.get("".join(words[start:stop])))
    }
    outermost = [
        meaning
        for (start, stop), meaning in found.items()
        if not any(a <= start and stop <= b and (a, b) != (start, stop) for a, b in found)
    ]
    explained = {index for start, stop in found for index in range(start, stop)}
    rest = [word for index, word in enumerate(words) if index not in explained]
    alone = _vocabulary().alone  # "first and last name" gives one part in short
    short = [alone[word] for word in rest if word in alone]
    if outermost and {("given_name",), ("family_name",)} <= {meaning.roles for meaning in outermost + short}:
        return anywhere["fullname"], rest
    if short and (turned := anywhere.get("".join(words[:-3:-1]))) and turned.roles == short[-1].roles:
        return turned, rest[:-1]  # "author name last"
    return min(outermost, default=None), rest


def _best_compound(words: list[str]) -> _Meaning | None:
    """The meaning of a long entry that begins or ends an otherwise unknown word, as in `matkapuhelin`."""
    return min(
        (
            meaning
            for word in words
            for entry, meaning in _vocabulary().anywhere.items()
            if len(entry) >= COMPOUND_LETTERS and (word.startswith(entry) or word.endswith(entry))
        ),
        default=None,
    )


def _cut(word: str, most: int) -> list[str]:
    """Cut a word such as `dateofbirth` into at most so many known parts; empty if that cannot be done."""
    parts = _vocabulary().parts
    if word in parts:
        return [word]
    if most > 1:
        for stop in range(min(len(word) - 2, LONGEST_PART), 1, -1):
            if word[:stop] in parts and (tail := _cut(word[stop:], most - 1)):
                pieces = [word[:stop], *tail]
                if most < LONGEST_PHRASE or max(map(len, pieces)) >= SOLID_PART:
                    return pieces
    return []
