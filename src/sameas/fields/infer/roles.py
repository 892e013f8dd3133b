"""The role of each column: from its header where the values allow, else from its values and its neighbours."""

from itertools import pairwise
from typing import cast

from sameas.fields.infer.columns import NAME_ROLES, SOMEONE_ELSE, Draft, TableDraft
from sameas.fields.infer.headers import NOT_EVIDENCE, Header
from sameas.fields.infer.recognise import (
    MOST,
    SEVERAL,
    SOME,
    allows,
    fallback_role,
    names_organisations,
    role_of_values,
    shows_organisations,
)
from sameas.fields.infer.sample import FEW_VALUES, as_text
from sameas.fields.infer.subjects import settle_subject
from sameas.settings.options import Role

SURNAME_VARIETY = 0.25  # even in a table of duplicates or families, a sample holds this many distinct surnames a row
NEARLY_ALL = 0.95  # of a numeric column lies in the range of its role; the rest is room for typing errors
MOST_GRADES = 5  # letters in a scale such as A to E; initials have more

_HOUSE_NUMBER = r"^[0-9]{1,5} ?[a-z]?(\.0)?$"


def assign_roles(table: TableDraft) -> None:
    """Give every column that is still in use a role."""
    for column in table.live:
        role = column.stated.role or _from_header(column) or role_of_values(column.values)
        column.recognised = role is not None
        column.role = role or fallback_role(column.values)
    _find_date_parts(table)
    settle_subject(table)
    _find_other_names(table)
    _settle_names(table)
    _find_name_parts(table)
    _find_age(table)
    _find_address_parts(table)


def _from_header(column: Draft) -> Role | None:
    header, values = column.header, column.values
    if column.stated.date_order:
        return "date"
    if column.stated.as_of is not None:
        return "age"
    if column.stated.exclusive is not None:
        return "identifier"
    roles = [cast(Role, role) for role in header.roles if role not in NOT_EVIDENCE]
    if roles == ["identifier"] and not header.topic and values.count:
        return None  # "number" and "id" are said of phones, houses and much else
    if header.topic == "region" and values.count >= FEW_VALUES and min(values.with_digits, values.variety) >= MOST:
        return None  # too many codes to be regions: "state id"
    if header.topic == "title" and "text" in roles and values.common < MOST and shows_organisations(values):
        return "organisation_name"
    if roles == ["organisation_name"] and header.rest and values.count and not names_organisations(values):
        return None  # "company size"
    if roles[:1] == ["full_name"]:
        if allows("organisation_name", values) and names_organisations(values):
            return "organisation_name"
        if header.rest and (part := role_of_values(values)) in ("given_name", "family_name"):
            return part  # the words that the vocabulary lacks may say so
        roles = roles[:1]  # the neighbours decide later whether it is only a part
    role = next((role for role in roles if allows(role, values)), None)
    if role == "given_name" and _is_later(header):
        return "middle_name"
    if role == "date" and values.share_between(1000, 2200) == 1:
        return "year"
    return role


def _is_later(header: Header) -> bool:
    """Whether a header is numbered as the second or a later one of its kind."""
    return header.words[-1] in ("2", "3", "4")


def _open(table: TableDraft) -> list[Draft]:
    """Columns whose role nothing has settled."""
    return [column for column in table.live if not column.recognised and column.values.count]


def _having(table: TableDraft, *roles: str, owner: str = "") -> list[Draft]:
    return [column for column in table.live if column.role in roles and column.owner == owner]


def _near(column: Draft, others: list[Draft], distance: int = 1) -> bool:
    return any(0 < abs(column.position - other.position) <= distance for other in others)


def _take(column: Draft, role: Role) -> None:
    column.role, column.recognised = role, True


def _find_date_parts(table: TableDraft) -> None:
    """Small numbers beside a year are its month and day."""
    for column in table.live:  # with no values to tell, a birthday is a day only beside a month
        alone = not _having(table, "month", owner=column.owner)
        if column.role == "day" and column.topic and not column.values.count and not column.stated.role and alone:
            column.role = "date"
    years = _having(table, "year")
    for role, high, typical in (("month", 12, 4), ("day", 31, 13)):
        for column in _open(table):
            fits = _near(column, years, 2) and column.values.share_between(1, high) >= NEARLY_ALL
            if fits and column.values.share_between(typical, high) >= SOME and not _having(table, role):
                _take(column, cast(Role, role))


def _find_other_names(table: TableDraft) -> None:
    """Set apart a doubtful name column that has nothing in common, row by row, with the person's own name."""

    def doubtful(column: Draft) -> bool:
        vague = len(column.header.roles) > 2 and bool(column.header.rest)  # "branch name"
        return column.stated.field is None and (vague or not (column.by_header or column.wanted))

    names = _having(table, *NAME_ROLES)
    sure = [column for column in names if not doubtful(column)]
    whole = {"given_name", "family_name"}
    own = sure or [column for column in names if column.role in whole]
    if not own or (not sure and len(own) < len(whole)):
        own = sorted(names, key=lambda column: (column.column.null_count(), column.position))[:1]
    covered = whole <= {column.role for column in own} or any(
        column.role == "full_name" and column.values.several_words >= MOST for column in own
    )
    for column in names:
        if column in own or not doubtful(column) or not (covered or column.role == "full_name"):
            continue
        crowd = column.role != "full_name" and column.values.per_cell >= SEVERAL  # co-authors, among whom is the person
        if crowd or not any(_shares_words(column, other) for other in own):
            if column.wanted or max(column.values.given_names, column.values.family_names) >= SOME:
                column.owner = SOMEONE_ELSE
            else:
                column.role, column.recognised = fallback_role(column.values), False


def _shares_words(one: Draft, other: Draft) -> bool:
    """Whether two columns mostly have a word in common in the same row."""
    first, second = (
        as_text(cells).str.to_lowercase().str.extract_all(r"[^ ,;|.-]+") for cells in (one.sampled, other.sampled)
    )
    shared = (first.list.set_intersection(second).list.len() > 0).drop_nulls()
    return bool(shared.len() and shared.sum() >= shared.len() / 2)


def _settle_names(table: TableDraft) -> None:
    """Read a header that fits several parts of a name as the part that its values and neighbours leave."""
    unsure = [
        column
        for column in table.live
        if column.role in NAME_ROLES and column.stated.role is None and column.by_header
        if len(column.header.roles) > 1
    ]
    for column in unsure:
        given, family = (
            [other for other in _having(table, role, owner=column.owner) if other not in unsure]
            for role in ("given_name", "family_name")
        )
        values = column.values
        if "middle_name" in column.header.roles:
            if family and (not given or values.share_among(given[0].values) >= values.share_among(family[0].values)):
                column.role = "middle_name" if given else "given_name"
        elif given and not family and not _is_whole(column, given[0]):
            column.role = "family_name"
        elif family and not given and not _is_whole(column, family[0]):
            column.role = "given_name"

    for extra in [column for column in _having(table, "given_name") if not column.by_header and not column.wanted]:
        rivals = [other for other in _having(table, "given_name") if other is not extra]
        if any(_shares_words(extra, other) for other in rivals):
            continue  # the same name again, as it is used or in full
        if any(other.by_header or other.wanted or _fuller(other, extra) for other in rivals):
            surname = not _having(table, "family_name") and extra.values.family_names >= extra.values.given_names / 2
            extra.role = "family_name" if surname else "middle_name"


def _is_whole(column: Draft, part: Draft) -> bool:
    """Whether a name column includes the part that another column holds."""
    return column.values.several_words >= SOME and _shares_words(column, part)


def _fuller(one: Draft, other: Draft) -> bool:
    """Whether one column is the better filled of the two, or else the first."""
    gap = (other.sampled.null_count() - one.sampled.null_count()) / max(one.sampled.len(), 1)
    return gap > 0 if abs(gap) > SOME else one.position < other.position


def _find_name_parts(table: TableDraft) -> None:
    """Varied words beside a given name are the family name, and single letters beside a name are initials."""
    if _having(table, "organisation_name"):
        return
    for have, missing in (("given_name", "family_name"), ("family_name", "given_name")):
        anchors = _having(table, have, "middle_name")
        if not _having(table, have) or _having(table, missing):
            continue
        words = [
            column
            for column in _open(table)
            if _near(column, anchors, 2) and column.values.with_digits < SOME
            if column.values.several_words < SOME or (_near(column, anchors) and _double_surnames(column))
            if column.values.variety >= SURNAME_VARIETY and column.values.share("^.$") < SOME
        ]
        if words:
            _take(min(words, key=lambda column: not _near(column, anchors)), cast(Role, missing))
    for column in _open(table):
        initials = column.values.share(r"^[a-z]\.?$") >= MOST and column.values.distinct > MOST_GRADES
        if initials and _near(column, _having(table, *NAME_ROLES)):
            _take(column, "middle_name" if _having(table, "given_name") else "given_name")


def _double_surnames(column: Draft) -> bool:
    """Whether it holds one or two words, and the second are the same words as the first."""
    words = column.values.words
    firsts, seconds = words.list.first(), words.list.get(1, null_on_oob=True).drop_nulls()
    return column.values.share("( [^ ]+){2}") < SOME and 2 * seconds.is_in(firsts.implode()).sum() > len(seconds)


def _find_address_parts(table: TableDraft) -> None:
    """Short numbers beside a street are house numbers, and words beside a postcode are a place."""
    streets = [column for column in _having(table, "address") if column.values.with_digits < MOST]
    guessed = [column for column in _having(table, "postcode") if not column.by_header and not column.wanted]
    for column in _open(table) + [column for column in guessed if _near(column, streets) and len(guessed) > 1]:
        numbers = column.values.share(_HOUSE_NUMBER) >= MOST
        if numbers and _near(column, streets) and not _having(table, "house_number"):
            _take(column, "house_number")
    for column in _open(table):
        words = column.values.with_digits < SOME and not column.header.roles
        if words and column.header.automatic and _near(column, _having(table, "postcode")):
            _take(column, "place")
    for column, after in pairwise(table.live):
        if not column.header.automatic or column not in _open(table):
            continue
        if column.values.with_digits < SOME:
            if after.role in ("place", "postcode") and _near(column, _having(table, "address")):
                _take(column, "address")  # a second line
        elif after in _open(table) and _having(table, *NAME_ROLES) and not _having(table, "address"):
            numbers = column.values.share(_HOUSE_NUMBER) >= MOST and column.values.common < MOST
            if numbers and after.values.with_digits < SOME and after.values.share(".{4}") >= MOST:
                _take(column, "house_number")
                _take(after, "address")


def _find_age(table: TableDraft) -> None:
    """In a table of people with no other sign of age, numbers spread over a lifetime are ages."""
    if _having(table, "age", "date", "year") or not _having(table, *NAME_ROLES):
        return
    for column in _open(table):
        values = column.values
        lifetime = values.share_between(0, 105) >= NEARLY_ALL and values.share_between(32, 105) >= SOME
        beside_street = _near(column, [c for c in _having(table, "address") if c.values.with_digits < MOST])
        if column.header.automatic and lifetime and not beside_street and values.share_between(0, 80) >= MOST:
            _take(column, "age")
            return
