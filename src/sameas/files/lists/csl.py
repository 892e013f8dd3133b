"""The US Consolidated Screening List, which joins the lists of the Treasury, Commerce and State departments."""

import polars as pl

from sameas.files.lists.columns import Columns, check_day_first
from sameas.files.lists.ofac import KINDS
from sameas.files.lists.ofac_remarks import identifier_in
from sameas.files.lists.parties import Statements, keyword

_OWN_HEADERS = ("source", "programs", "alt_names", "vessel_owner", "license_policy")
_ALSO_KNOWN = r"(?i)[, ] *[afn]\.?k\.?a\.?,? "
_IN_BRACKETS = r"(?i)^(.*?) [(\[][afn]\.?k\.?a\.? ([^()\[\]]*)[)\]](.*)"
_SUCCESSORS = r"(?i)[;,]? and (?:any successor|its sub-units).*"


def read_csl(column: Columns) -> Statements | None:
    """The list's statements, or None for another table."""
    if not column.has("_id", "name") or sum(map(column.has, _OWN_HEADERS)) < len(_OWN_HEADERS) - 1:
        return None
    kind = keyword(column("type")).replace_strict(KINDS, default=None, return_dtype=pl.String)
    name = column("name").str.replace(_SUCCESSORS, "").str.replace(_IN_BRACKETS, "${1}${3};${2}")
    item, addresses = pl.element(), _several(column("addresses"))
    # An item of `ids` is a label, a value, and perhaps a country and dates. OFAC's remarks have the same labels.
    ids = _several(column("ids"))
    remark = item.str.replace(r"^(.*?), (.*?)(?:, .*)?$", "${1} ${2}")
    rows = column.frame.select(
        id=column("_id"),
        kind=kind,
        names=pl.concat_list(_several(name.str.replace_all(_ALSO_KNOWN, ";")), _several(column("alt_names"))),
        birth_dates=_several(column("dates_of_birth")),
        birth_places=_several(column("places_of_birth")),
        countries=pl.concat_list(
            *map(_several, map(column, ("nationalities", "citizenships", "vessel_flag"))),
            pl.when(kind != "person").then(addresses.list.eval(item.str.extract(r"\b([A-Z]{2})$"))).fill_null([]),
        ),
        sex=ids.list.eval(item.str.extract("^Gender, (.*)")),
        identifiers=pl.concat_list(ids.list.eval(identifier_in(remark)), column("call_sign")),
        addresses=addresses,
        programmes=pl.concat_list(_several(column("programs")), column("source").str.extract(r"\(([^()]+)\)")),
    )
    check_day_first(rows["birth_dates"], column.name, published_so=False)
    return Statements("US CSL CSV", [rows])


def _several(cell: pl.Expr) -> pl.Expr:
    return cell.fill_null("").str.split(";").list.eval(pl.element().str.strip_chars())
