"""What a table's rows describe (people, organisations or works), and so whose each name is."""

from sameas.fields.infer.columns import ANY_NAME_ROLES, EMPLOYER, NAME_ROLES, SOMEONE_ELSE, Draft, TableDraft
from sameas.fields.infer.recognise import HARDLY_ANY, MOST, SOME, fallback_role
from sameas.fields.infer.sample import as_text

_ORGANISATION = "organisation_name"
_CREATOR = "creator"
_NOT_OF_WORKS = ("sex", "email", "phone", "address")
_VARIETY_STEPS = 4  # columns whose numbers of distinct values differ by less than a quarter of the rows are as varied


def settle_subject(table: TableDraft) -> None:
    """Decide which name is the record's own, and set the others apart."""
    if _describes_works(table):
        for column in table.live:
            if column.role in ANY_NAME_ROLES and not column.stated.role:
                column.role = "text"
        table.about_people = False
        return
    if any(column.role == "text" and column.values.variety >= MOST for column in table.live):
        for column in table.live:  # a few institutions beside a varied column are not what the rows are about
            if column.role == _ORGANISATION and not _names_itself(column) and _few_labels(column):
                column.role = "text"
    names = [column for column in table.live if column.role in ANY_NAME_ROLES]
    for owner in (_CREATOR, EMPLOYER):  # a list of authors, or of employers
        if not any(not column.owner for column in names):
            for column in table.live:
                column.owner = "" if column.owner == owner else column.owner
    own = [column for column in names if not column.owner]
    if not any(column.role == _ORGANISATION for column in own):
        return
    lead = max(own, key=_claim)
    for column in own:
        if column is not lead and column.stated.field is None:
            _place(column, lead)
    table.about_people = lead.role != _ORGANISATION


def _describes_works(table: TableDraft) -> bool:
    """Whether the rows have titles and no name but a creator's, as books, papers and songs do."""
    titled = any(column.role == "text" and column.topic == "title" for column in table.live)
    named = any(column.role in NAME_ROLES and _names_itself(column) for column in _unowned(table))
    created = any(column.owner == _CREATOR for column in table.live)
    personal = any(column.role in _NOT_OF_WORKS or column.topic == "birth" for column in table.live)
    headed = any(column.role == _ORGANISATION and _names_itself(column) for column in _unowned(table))
    return titled and not named and not personal and (created or not headed)


def _unowned(table: TableDraft) -> list[Draft]:
    return [column for column in table.live if not column.owner]


def _names_itself(column: Draft) -> bool:
    """Whether the header or the settings call the column a name of some sort."""
    return column.by_header or column.wanted


def _claim(column: Draft) -> tuple[int, int, int]:
    """How likely a column is to be the record's own name: by its header, then its variety, then its place."""
    header = column.header
    if column.topic == "alias":
        rank = -1
    elif not _names_itself(column):
        rank = 0
    else:
        qualified = _ORGANISATION in header.roles or (len(header.roles) > 2 and bool(header.rest))  # "site name"
        rank = 1 if qualified else 2
    distinct = as_text(column.sampled).drop_nulls().n_unique()
    return rank, round(_VARIETY_STEPS * distinct / max(column.sampled.len(), 1)), -column.position


def _place(column: Draft, lead: Draft) -> None:
    """Leave a column as another spelling of the record's own name, or give it an owner."""
    is_organisation = column.role == _ORGANISATION
    if column.topic == "alias":
        if not column.stated.role:
            column.role = _ORGANISATION if lead.role == _ORGANISATION else "full_name"
    elif not is_organisation and lead.role != _ORGANISATION:
        return
    elif _numbered_alike(column, lead) or _stated_alike(column, lead) or _same_party(column, lead):
        if column.role == "full_name" and not column.stated.role and lead.role == _ORGANISATION:
            column.role = _ORGANISATION
    elif is_organisation and not column.wanted and _few_labels(column):
        column.role = "category"
    elif is_organisation:
        column.owner = EMPLOYER if lead.role != _ORGANISATION and _ORGANISATION in column.header.roles else SOMEONE_ELSE
    elif _claim(column)[0] == 2:
        column.owner = "contact"
    elif column.wanted or column.values.people >= SOME:
        column.owner = SOMEONE_ELSE
    else:
        column.role, column.recognised = fallback_role(column.values), False


def _few_labels(column: Draft) -> bool:
    return _ORGANISATION not in column.header.roles and column.values.common >= MOST


def _numbered_alike(one: Draft, other: Draft) -> bool:
    first, second = ([word for word in column.header.words if not word.isdigit()] for column in (one, other))
    return first == second and not one.header.automatic


def _stated_alike(one: Draft, other: Draft) -> bool:
    return one.stated.role == other.stated.role == _ORGANISATION


def _same_party(column: Draft, lead: Draft) -> bool:
    """Whether two columns are filled in different rows, or else mostly have half of their telling words in common."""
    both = (column.sampled.is_not_null() & lead.sampled.is_not_null()).arg_true()
    fewest = min(column.sampled.count(), lead.sampled.count())
    if fewest and both.len() < HARDLY_ANY * fewest:
        return _names_itself(column) and lead.sampled.count() < (1 - HARDLY_ANY / 2) * lead.sampled.len()
    first, second = (draft.values.telling_words_by_row.gather(both) for draft in (column, lead))
    shared = 2 * first.list.set_intersection(second).list.len() >= first.list.set_union(second).list.len().clip(1)
    return bool(both.len() and shared.sum() >= MOST * both.len())


def demote_years(tables: list[TableDraft], columns: list[Draft]) -> None:
    """Make a field of bare years a category. A year of publication or founding has none of a birth date's errors."""
    bare = all(column.role == "year" and not column.topic and not column.stated.role for column in columns)
    if bare and not all(table.about_people for table in tables):
        for column in columns:
            column.role = "category"
