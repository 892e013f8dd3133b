"""The column that is plainly a table's key, such as `customer_id`, where none is named `id`."""

import re
from dataclasses import replace

from sameas.fields.ids import row_numbers
from sameas.fields.infer.columns import Draft, TableDraft
from sameas.fields.plan import TablePlan

FEWEST_ROWS = 5  # in fewer, a column such as `branch_id` may be unique by chance

# What a row may be, with the likeliest key first.
_ROWS = (
    "customer|cust|client|asiakas|kunden?|klant|cliente",
    "party|person|member|patient|employee|emp|user|supplier|vendor|entity|crm",
    "record|rec|unique|list|entry|account|acct",
)
_KEYS = (
    *(f"({rows})(id|key|no|nr|nro|num|number|nummer|numero|ref|uuid|guid)|id({rows})" for rows in _ROWS),
    "(row|u|uu|gu)id|pk|key",
)
# These are issued by others, so they are evidence and have no place in a file of ids.
_ISSUED = re.compile("business|company|org|regist|nation|gov|state|citizen|legal|tax|vat|card|doc|social|nhs|lei")


def key_rank(column: Draft) -> int | None:
    """Lowest for the header that most surely names a key. None for one that is not known to."""
    header = column.header
    if header.topic:
        return None
    return next((rank for rank, pattern in enumerate(_KEYS) if re.fullmatch(pattern, header.key)), None)


def table_plan(table: TableDraft) -> TablePlan:
    """With the key as its id, if it has no other. That is settled last, so a key that is evidence is still compared."""
    ignored = {column.name: column.ignored for column in table.columns if column.ignored}
    learned = {column.name: "; ".join(column.learned) for column in table.live if column.learned}
    plan = TablePlan(table.id, table.several_rows_per_id, ignored, learned=learned)
    if not table.seeks_id or table.id is not None or (key := _key(table)) is None:
        return plan
    ignored = {name: why for name, why in plan.ignored.items() if name != key.name}
    return replace(plan, id=key.name, ignored=ignored, id_inferred=not key.column.equals(row_numbers(table.height)))


def _key(table: TableDraft) -> Draft | None:
    free = [column for column in table.columns if column.stated.role is None]
    known = sorted((rank, c.header.key, c.position, c) for c in free if (rank := key_rank(c)) is not None)
    if key := next((column for *_, column in known if column.all_distinct), None):
        return key
    others = [column for column in free if _names_an_id(column) and column.all_distinct]
    return others[0] if len(others) == 1 and table.height >= FEWEST_ROWS else None


def _names_an_id(column: Draft) -> bool:
    """As `loan_id` does."""
    header = column.header
    plain = header.roles in (("identifier",), ("row_key",)) and not header.topic and not header.owner
    return plain and header.words[-1] in ("id", "uuid", "guid") and not _ISSUED.search(header.key)
