"""Which columns of one table meet which of the other."""

from collections.abc import Callable

from sameas.fields.infer.columns import FALLBACK_KINDS, NAME_KINDS, SOMEONE_ELSE
from sameas.fields.infer.groups import Group
from sameas.fields.infer.recognise import HARDLY_ANY, MOST, SOME

Pair = tuple[Group, Group]

SHARED_VALUES = 0.2  # of a sample found in the other column's sample shows one vocabulary; chance gives far less
GENERATION = 35  # years; the typical dates of one event differ by less, even between tables of the young and the old

_POSTCODE_INSIDE = (
    r"[a-z].*[ ,]([0-9]{4,6}|[0-9]{3} [0-9]{2}|[0-9]{2}-[0-9]{3}|[a-z]{1,2}[0-9][0-9a-z]? ?[0-9][a-z]{2})"
)


def pair_groups(left: list[Group], right: list[Group]) -> list[Pair]:
    """Pair the groups of two tables, surest first. What finds no counterpart is left out."""
    free = (list(left), list(right))
    pairs: list[Pair] = []
    for score in (_by_stated_name, _by_header, _by_role, _across_names, _age_with_birth_date, _across_roles):
        pairs += _take_best(free, score)
    if all(one.lead.name == other.lead.name for one, other in pairs if len(one.columns) == len(other.columns) == 1):
        pairs += _take_best(free, _by_position)
    for side in (0, 1):
        _complete_address(pairs, free[side], side)
    return pairs


def _take_best(free: tuple[list[Group], list[Group]], score: Callable[[Group, Group], float]) -> list[Pair]:
    scored = [
        (value, one, other)
        for one in free[0]
        for other in free[1]
        if not (one.stated and other.stated and one.name != other.name) and (value := score(one, other)) > 0
    ]
    pairs = []
    for _, one, other in sorted(scored, key=lambda entry: (-entry[0], entry[1].name, entry[2].name)):
        if one in free[0] and other in free[1]:
            free[0].remove(one)
            free[1].remove(other)
            pairs.append((one, other))
    return pairs


def _by_stated_name(one: Group, other: Group) -> float:
    return float((one.stated or other.stated) and one.name == other.name)


def _same_header(one: Group, other: Group) -> bool:
    keys = {column.header.key for column in one.columns if not column.header.automatic}
    return any(column.header.key in keys for column in other.columns)


def _by_header(one: Group, other: Group) -> float:
    alike = (one.kind, one.owner) == (other.kind, other.owner) and _same_header(one, other)
    return 1 + (one.name == other.name) if alike else 0


def _overlap(one: Group, other: Group) -> float:
    """How far two samples hold the same values or, if they are of several words, the same words."""
    a, b = one.lead.values, other.lead.values
    if min(a.with_letters, b.with_letters) >= MOST and max(a.several_words, b.several_words) >= SOME:
        return min(a.words_among(b), b.words_among(a))
    return min(a.share_among(b), b.share_among(a))


def _line(group: Group) -> str:
    """The number in a header such as `address_2`; the first line often has none."""
    header = group.lead.header
    return next((word for word in header.words if word.isdigit() and not header.automatic), "1")


def _by_role(one: Group, other: Group) -> float:
    """Rank by topic, then by the rest of the header, then by values; 0 when the two must not meet."""
    if one.kind != other.kind or one.owner != other.owner:
        return 0
    if one.topic and other.topic and one.topic != other.topic:
        return 0
    if (one.kind, one.owner) == ("organisation", SOMEONE_ELSE):
        return _overlap(one, other) if one.lead.values.share_among(other.lead.values) else 0
    if one.kind in (*NAME_KINDS, "email"):
        return 1
    a, b = one.lead, other.lead
    rests = [column.header.rest if column.by_header else "" for column in (a, b)]
    same_topic = bool(one.topic) and one.topic == other.topic
    if one.kind == "date" and not same_topic and rests[0] != rests[1] and all(rests):
        return 0
    if one.kind == "date" and not same_topic and any(rests) and (one.topic or other.topic):
        return 0  # a date of joining is not a date of birth
    overlap = _overlap(one, other)
    if one.kind == "date" and not same_topic:
        years = [column.values.typical_year for column in (a, b) if column.role in ("date", "year")]
        if len(years) > 1 and years[0] is not None and years[1] is not None:
            overlap = 1 - abs(years[0] - years[1]) / GENERATION
            if overlap < 0:
                return 0
    if one.kind in FALLBACK_KINDS and not same_topic and overlap < SHARED_VALUES:
        # Samples of two large tables hold different people, so their identifiers are looked up in full.
        long_codes = one.kind == "identifier" and min(a.values.share(".{6}"), b.values.share(".{6}")) >= MOST
        if not (long_codes and a.values.shares_a_value(b.values)):
            return 0
    if one.kind == "place" and not same_topic and not overlap and a.values.count and b.values.count:
        return 0
    likely_birth = "birth" in (one.topic, other.topic) and one.kind == "date"
    return 1 + 4 * same_topic + (rests[0] == rests[1]) + (_line(one) == _line(other)) + likely_birth + overlap


def _across_names(one: Group, other: Group) -> float:
    """A record's own name, where the other table is about another sort of party or mixes the sorts."""
    own, second = (other, one) if one.owner else (one, other)
    if own.owner or own.kind not in NAME_KINDS or second.kind not in NAME_KINDS:
        return 0
    if not second.owner:
        return 1
    if own.kind == second.kind == "name":
        return 2 * (second.owner == "contact")
    if own.kind == second.kind:  # an employer meets a register of companies
        values = own.lead.values
        pure = "organisation_name" in own.lead.header.roles or values.people < HARDLY_ANY
        return (2 + _same_header(one, other) + _overlap(one, other)) if pure else 1 / 2
    return 0


def _age_with_birth_date(one: Group, other: Group) -> float:
    age, date = (one, other) if one.kind == "age" else (other, one)
    if age.kind != "age" or date.kind != "date" or age.owner != date.owner or age.topic not in ("", "birth"):
        return 0
    return 2 if date.topic == "birth" else float(not date.topic and not (date.lead.by_header and date.lead.header.rest))


def _across_roles(one: Group, other: Group) -> float:
    """Columns that were taken for different things, though their headers or values are the same."""
    if one.kind == other.kind and one.owner == other.owner:
        return 0
    if all(any(column.stated.role for column in group.columns) for group in (one, other)):
        return 0
    if _same_header(one, other):
        return 10
    unsure = [group for group in (one, other) if not group.lead.by_header and not group.lead.wanted]
    if not unsure or one.owner != other.owner or all(group.lead.recognised for group in (one, other)):
        return 0
    overlap = _overlap(one, other)
    return overlap if overlap >= SHARED_VALUES and one.lead.values.with_letters >= MOST else 0


def _by_position(one: Group, other: Group) -> float:
    """In tables laid out alike, columns with the same made-up header and the same sort of values."""
    a, b = one.lead, other.lead
    if a.header.key != b.header.key or any(column.stated.role for column in (a, b)):
        return 0
    return float(abs(a.values.with_digits - b.values.with_digits) < SOME and one.kind != "date" != other.kind)


def _complete_address(pairs: list[Pair], free: list[Group], side: int) -> None:
    """Add this side's spare address parts to its street, where the other table has them all in one column."""
    addresses = [pair for pair in pairs if pair[0].kind == pair[1].kind == "address" and not pair[side].owner]
    if not addresses:
        return
    pair = min(addresses, key=lambda pair: (_line(pair[side]), pair[side].name))
    street, whole = pair[side], pair[1 - side].lead.values
    if street.stated and pair[1 - side].stated:
        return
    for group in free:
        if group.owner or group.stated:
            continue
        if group.kind == "address":
            inside = len(addresses) == 1 and group.lead.header.rest == street.lead.header.rest
        elif group.kind == "house_number":
            inside = not whole.count or whole.with_digits >= SOME
        elif group.kind == "postcode":
            inside = whole.share(_POSTCODE_INSIDE) >= SOME
        elif group.kind in ("place", "country") and group.topic in ("", "town", "region"):
            names = (" " + group.lead.values.folded.unique() + " ").to_list()
            found = (" " + whole.folded + " ").str.contains_any(names).sum() if names else 0
            inside = found >= SOME * max(whole.count, 1)
        else:
            inside = False
        if inside:
            street.columns += group.columns
