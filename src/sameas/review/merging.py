"""One record for each cluster. Columns that belong together are taken together, from one of its records."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sameas.fields.date_cleaning import SENTINELS
from sameas.parse.folding import placeholders
from sameas.resolve.components import components
from sameas.result.links import sort_ids
from sameas.result.scored import link_ends, positions_of
from sameas.review.joining import SIDES, side_names, values_of
from sameas.runtime.arrays import Array
from sameas.runtime.pairs import pack_pairs
from sameas.runtime.threads import each

_NAME, _ADDRESS = (
    ("given_name", "middle_name", "family_name", "full_name"),
    ("address", "house_number", "postcode", "place", "country"),
)
_TOGETHER = dict.fromkeys(_NAME, "name") | dict.fromkeys(_ADDRESS, "address")
_NO_DATES = [
    form.format(f"{day // 10_000:04}", f"{day // 100 % 100:02}", f"{day % 100:02}")
    for day in SENTINELS
    for form in ("{0}-{1}-{2}", "{0}{1}{2}", "{2}/{1}/{0}", "{1}/{2}/{0}", "{2}.{1}.{0}")
]
SOURCE = "_source"


class Part(NamedTuple):
    """Columns that are taken together."""

    side: int  # of the table that names them
    values: pl.DataFrame
    start: int  # of its rows, among those of one table after the other
    names: bool  # whether it is a name, in which other words stand for a missing value


def merge_records(
    links: pl.DataFrame, clusters: pl.DataFrame | None, records: Sequence[pl.DataFrame], run: dict[str, Any]
) -> pl.DataFrame:
    """`cluster_id`, the number of `records`, and each column with its source. In a link, matches make the clusters."""
    ids = sort_ids([own["id"].unique() for own in records])[0] if clusters is None else clusters["id"]
    if clusters is None:
        count = records[0]["id"].n_unique()
        by_table = [ids.head(count), ids.slice(count)]
        roots = components(len(ids), pack_pairs(*link_ends(links.filter(decision="match"), by_table)))
        ranks = np.append(
            positions_of(records[0]["id"], by_table[0]), positions_of(records[1]["id"], by_table[1]) + count
        )
        ids = pl.concat([f"{side}:" + own for side, own in zip(SIDES, by_table, strict=True)])
    else:
        roots, ranks = positions_of(clusters["cluster_id"], ids), positions_of(records[0]["id"], ids)
    sizes = np.bincount(roots, minlength=len(ids))
    firsts, cluster = np.flatnonzero(sizes), (np.cumsum(sizes > 0) - 1)[roots][ranks]

    parts = list(_parts([values_of(*own) for own in zip(records, run["inputs"], strict=True)], run["inputs"]))

    def merge(part: Part) -> list[tuple[pl.Series, pl.Series]]:
        rows = slice(part.start, part.start + part.values.height)
        best = _best_rows(part.values, part.names, cluster[rows], ranks[rows], len(firsts))
        source = pl.lit(ids.gather(pl.Series(ranks[rows]).gather(best)))
        taken = part.values.select(pl.all().gather(best))
        return list(zip(taken, taken.select(pl.when(pl.all().is_not_null()).then(source).name.keep()), strict=True))

    merged = {
        (part.side, pair[0].name): pair for part, own in zip(parts, each(merge, parts), strict=True) for pair in own
    }
    columns = [
        [name for name in own["values"].struct.fields if (side, name) in merged] for side, own in enumerate(records)
    ]
    reserved = ["cluster_id", "records", *(name + SOURCE for own in columns for name in own)]
    table = {"cluster_id": ids.gather(firsts), "records": pl.Series(sizes[firsts])}
    for side, (own, names) in enumerate(zip(columns, side_names(columns, reserved), strict=True)):
        for name, new in zip(own, names, strict=True):
            table[new], table[new + SOURCE] = merged[side, name]
    return pl.DataFrame(table)


def _parts(tables: Sequence[pl.DataFrame], inputs: Sequence[dict[str, Any]]) -> Iterator[Part]:
    """Where two tables lay a part out alike, it is merged across them, under the left names."""
    layouts = [_layouts(table, described) for table, described in zip(tables, inputs, strict=True)]
    for side, own in enumerate(layouts):
        for group, layout in own.items():
            values = tables[side].select(*layout.values())
            if len(layouts) == 1 or layouts[1 - side].get(group, {}).keys() != layout.keys():
                yield Part(side, values, side * tables[0].height, group == "name")
            elif side == 0:
                theirs = pl.DataFrame({name: tables[1][layouts[1][group][slot]] for slot, name in layout.items()})
                yield Part(0, pl.concat([values, theirs]), 0, group == "name")


def _layouts(table: pl.DataFrame, described: dict[str, Any]) -> dict[object, dict[object, str]]:
    """For each part, its columns by what they hold. Those not compared are one part: their ties are unknown."""
    used = described["columns"]
    joint = {one["field"]: _TOGETHER[one["role"]] for one in used.values() if one["role"] in _TOGETHER}
    layouts: dict[object, dict[object, str]] = {}
    for name, dtype in table.schema.items():
        one = used.get(name)
        layout = layouts.setdefault(one and (joint.get(one["field"]) or ("field", one["field"])), {})
        slot = (one["field"], one["role"], one["date_order"], dtype) if one else (name, dtype)
        layout[(*slot, name) if slot in layout else slot] = name
    return layouts


def _best_rows(values: pl.DataFrame, names: bool, cluster: Array, ranks: Array, count: int) -> pl.Series:
    """For each cluster, the row that fills most columns, then the commonest, the longest, and that of the lowest id."""
    best = np.full(count, -1)
    best[cluster] = np.arange(len(cluster))
    rows = np.flatnonzero(np.bincount(cluster, minlength=count)[cluster] > 1)
    texts = values[rows].with_columns(pl.col(pl.List(pl.String)).list.join("|"))
    plain = texts.select(pl.all().str.to_lowercase().str.strip_chars(" \t-.?").fill_null(""))
    blank = ["", *(form for word in placeholders(names) for form in (word, word.replace(" ", "/")))]
    filled = ~pl.all().is_in(blank + _NO_DATES)
    keys = plain.select(
        filled=pl.sum_horizontal(filled),
        value=pl.struct(pl.all()).hash(),
        length=pl.sum_horizontal(pl.all().str.len_chars()),
    ).with_columns(cluster=cluster[rows], rank=-ranks[rows], row=-rows)
    keys = keys.with_columns(votes=pl.len().over("cluster", "value"))
    owners, running = cluster[rows], np.arange(len(rows))
    for name in ("filled", "votes", "length", "rank", "row"):  # each keeps only the rows that lead in their cluster
        key, most = keys[name].to_numpy()[running].astype(np.int64), np.full(count, np.iinfo(np.int64).min)
        np.maximum.at(most, owners[running], key)
        running = running[key == most[owners[running]]]
    best[owners[running]] = rows[running]
    return pl.Series(best).replace(-1, None)
