"""What the columns of each field are best compared as, once it is known which columns meet."""

from itertools import batched

import polars as pl

from sameas.fields.infer.columns import Draft, kind_of
from sameas.fields.infer.groups import Sides
from sameas.fields.infer.own_name import LONGER_THAN_A_NAME, OF_PEOPLE
from sameas.fields.infer.recognise import ALMOST_ALL, MOST, PROSE, SEVERAL, SOME
from sameas.fields.infer.sample import FEW_VALUES
from sameas.fields.infer.values import Values
from sameas.fields.plan import NEVER_IDENTIFYING
from sameas.names.vocabulary import affixes
from sameas.parse.terms import SPACELESS
from sameas.settings.options import Role

GENERIC = 0.25  # of the names of things have one word; among people only a few titles and surnames are as common
LONGEST_PARTICLE = 3  # letters of `van`, `bin` or `Mrs`
FEW_YEARS = 25  # equally common ones; birth years spread over more than a generation
ALL_BUT_STRAYS = 0.99
_MEASURED = r"^[^.]*[0-9]\.[0-9]*[1-9][^.]*$|^[^,]*[0-9],[0-9]{1,2}$|\p{Sc}"  # a fraction or a currency
_DEGREES = r"^[-+]?[0-9]{1,3}[.,][0-9]{3,}$"
_MODEL_CODE = "[a-z]-?[0-9]{2}|[0-9]{2}[a-z]"
_LONGER_THAN_A_PLACE = "( [^ ]+){5}"


def revise_kinds(matched: list[Sides]) -> list[Sides]:
    """Find the numbers, positions and descriptions among the columns whose role nobody has stated."""
    free = [sides for sides in matched if not any(one.stated.role for one in _columns(sides))]
    personal = any(side.kind in OF_PEOPLE for sides in matched for side in sides)
    born = any(side.kind in ("sex", "age") or side.topic == "birth" for sides in matched for side in sides)
    for sides in free:
        if _holds_numbers(sides):
            _learn(sides, "number", "its values are measures or amounts")
        elif _holds_periods(sides):
            _learn(sides, "category", "it holds too few years for those of births")
        elif _holds_sets(sides):
            _learn(sides, "description", "it holds lists, which count by how much they share")
        elif _holds_prose(sides):
            _learn(sides, "text", "its values are too long for names or places")
        elif (not personal and _names_things(sides)) or (not born and _has_generic_word(sides)):
            _learn(sides, "organisation_name", "its values do not look like the names of people")
    matched = _with_positions(matched, free)

    # The only text of a link is judged against decoys, and a text beside a person's name is only incidental.
    telling = sum(sides[0].kind not in NEVER_IDENTIFYING for sides in matched)
    named = any(side.kind == "name" and not side.owner for sides in matched for side in sides)
    if [len(sides) for sides in matched] == [1] and free and _holds_more_than_names(free[0]):
        _learn(free[0], "description", "its values hold more than a name, so rare terms count")
    if not named and (telling > 1 or [len(sides) for sides in matched] == [1]):
        for sides in filter(_describes, free):
            _learn(sides, "description", "its texts are long, hold codes or lack spaces, so rare terms count")
    return matched


def _columns(sides: Sides) -> list[Draft]:
    return [column for side in sides for column in side.columns]


def _learn(sides: Sides, role: Role, why: str) -> None:
    for side in sides:
        side.kind = kind_of(role)
    for column in _columns(sides):
        column.role, column.learned = role, [*column.learned, why]


def _holds_numbers(sides: Sides) -> bool:
    """Fractions and amounts are numbers, and so are whole ones if anchors come near each other without agreeing."""
    columns = _columns(sides)
    plain = all(one.role in ("identifier", "category", "text", "postcode") and not one.topic for one in columns)
    if len(columns) > len(sides) or not plain or any(one.values.with_digits < ALMOST_ALL for one in columns):
        return False
    measured = sides[0].near or any(one.values.share(_MEASURED) >= SOME for one in columns)
    return measured and all(one.values.amounts.count() >= ALMOST_ALL * one.values.count for one in columns)


def _holds_periods(sides: Sides) -> bool:
    """A few distinct years are those of elections, seasons or reports."""
    return all(
        one.role == "year" and not one.topic and one.values.count >= FEW_VALUES for one in _columns(sides)
    ) and all(one.values.coincidence > 1 / FEW_YEARS for one in _columns(sides))


def _holds_prose(sides: Sides) -> bool:
    """Long texts have words that are also places and given names."""
    least = {"place": SOME, "country": SOME, "full_name": 1 / 2}
    return any(one.role in least for one in _columns(sides)) and all(
        not one.by_header and one.values.share(_LONGER_THAN_A_PLACE) >= least.get(one.role, SOME)
        for one in _columns(sides)
    )


def _holds_more_than_names(sides: Sides) -> bool:
    """Whether organisations mostly come with further parts, such as a department or a town."""
    return all(
        one.role == "organisation_name" and one.values.share(_LONGER_THAN_A_PLACE) >= 1 / 2 for one in _columns(sides)
    )


def _names_things(sides: Sides) -> bool:
    """Whether what was taken for a person's name is mostly too long for one, or often one word among longer ones."""
    names = [one for one in _columns(sides) if kind_of(one.role) == "name"]
    return bool(names) and all(
        one.role == "full_name"
        and one.values.count >= FEW_VALUES
        and one.values.people < SOME
        and (one.values.share(LONGER_THAN_A_NAME) >= 1 / 2 or SOME <= one.values.several_words < 1 - SOME)
        and one.values.share(f"[{SPACELESS}]") < SOME
        for one in names
    )


def _has_generic_word(sides: Sides) -> bool:
    """Whether what was taken for a person's name is seldom a known one, and often has one word such as `Airport`."""
    names = [one for one in _columns(sides) if kind_of(one.role) == "name"]
    if not all(one.role == "full_name" and one.values.people < 1 / 2 for one in names):
        return False
    words = pl.Series([word for one in names for word in one.values.common_words(GENERIC)], dtype=pl.String)
    words = words.filter((words.str.len_chars() > LONGEST_PARTICLE) & ~words.is_in(list(affixes())))
    return len(words) > 0 and Values(words, words, "").people < 1


def _holds_sets(sides: Sides) -> bool:
    """Whether lists of labels or words fill the rows. A list of aliases or numbers has just one that must agree."""
    return all(
        one.role in ("category", "text", "family_name") and not one.by_header and one.values.per_cell >= SEVERAL
        for one in _columns(sides)
    )


def _describes(sides: Sides) -> bool:
    pattern = f"{PROSE}|{_MODEL_CODE}|[{SPACELESS}]"
    return all(side.kind == "text" for side in sides) and any(
        one.values.share(pattern) >= SOME for one in _columns(sides)
    )


def _with_positions(matched: list[Sides], free: list[Sides]) -> list[Sides]:
    """Two fields of degrees are a latitude and a longitude if their headers, their range or their places say so."""
    numbers = [sides for sides in free if sides[0].kind == "number" and not any(side.stated for side in sides)]
    least = SOME if any(map(_is_headed_latitude, numbers)) else MOST
    degrees = [sides for sides in numbers if any(one.values.share(_DEGREES) >= least for one in _columns(sides))]
    degrees = sorted((sides for sides in degrees if _reach(sides) <= 180), key=lambda sides: sides[0].lead.position)
    for pair in batched(degrees[: len(degrees) // 2 * 2], 2, strict=True):
        north, east = sorted(pair, key=lambda sides: (_reach(sides) > 90, not _is_headed_latitude(sides)))
        adjacent = abs(north[0].lead.position - east[0].lead.position) == 1
        if _reach(north) <= 90 and (_is_headed_latitude(north) or _reach(east) > 90 or adjacent):
            _learn(north, "latitude", "with a longitude it gives a position")
            _learn(east, "longitude", "with a latitude it gives a position")
            for side, other in zip(north, east, strict=True):
                side.name, side.columns = "position", side.columns + other.columns
            matched = [sides for sides in matched if sides is not east]
    return matched


def _reach(sides: Sides) -> float:
    """How far from 0 the numbers go."""
    return max(one.values.amounts.abs().quantile(ALL_BUT_STRAYS) or 0.0 for one in _columns(sides))


def _is_headed_latitude(sides: Sides) -> bool:
    return any(word.startswith("lat") for one in _columns(sides) for word in one.header.words)
