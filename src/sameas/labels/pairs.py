"""A table of pairs whose answer is known."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.records import Records
from sameas.files.tables import Source, read_table
from sameas.resolve.components import components
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.pairs import among, pack_pairs, unpack_pairs

_ANSWERS = {
    **dict.fromkeys(("match", "yes", "y", "true", "1"), True),
    **dict.fromkeys(("non-match", "nonmatch", "non match", "no match", "no", "n", "false", "0"), False),
    **dict.fromkeys(("unsure", "review", ""), None),
}
_ENDS = ("left_id", "right_id")


class Labels(NamedTuple):
    pairs: Longs  # of records, sorted
    matches: Bools

    def answers(self, pairs: Longs) -> Array:
        """1 for a pair labelled a match, 0 for one labelled not, and -1 for the rest."""
        answers: Array = 2 * among(pairs, self.pairs[self.matches]) + among(pairs, self.pairs[~self.matches]) - 1
        return answers


NO_LABELS = Labels(np.empty(0, np.int64), np.empty(0, np.bool_))


def read_labels(source: Source | None, encoding: str | None) -> pl.DataFrame:
    """`left_id`, `right_id` and `match`, without the pairs that are undecided. Empty with no source."""
    if source is None:
        return pl.DataFrame(schema={"left_id": pl.String, "right_id": pl.String, "match": pl.Boolean})
    table = read_table(source, label="labels", encoding=encoding)
    names = [name.lower().replace(" ", "_") for name in table.frame.columns]
    wanted = (*_ENDS, "label", "decision")
    if repeated := [name for name in wanted if names.count(name) > 1]:
        raise InputError(f"{table.name} has more than one column that reads as {repeated[0]}. Remove or rename one.")
    frame = pl.DataFrame({name: table.frame.to_series(names.index(name)) for name in wanted if name in names})
    answer = next((name for name in ("label", "decision") if name in frame.columns), None)
    if answer is None or not set(_ENDS) <= set(frame.columns) or frame.select(*_ENDS, answer).dtypes != [pl.String] * 3:
        raise InputError(
            f"{table.name} must have the columns left_id, right_id and label, and has {table.frame.columns}."
        )
    words = frame[answer].fill_null("").str.strip_chars().str.to_lowercase().str.replace("_", "-")
    if len(unknown := words.filter(~words.is_in(list(_ANSWERS)))):
        raise InputError(f"{table.name}: the label {unknown[0]!r} is not understood. Use match, non-match or unsure.")
    decided = frame.select(*_ENDS, match=words.replace_strict(_ANSWERS, return_dtype=pl.Boolean)).drop_nulls("match")
    if blank := [end for end in _ENDS if decided[end].has_nulls()]:
        raise InputError(f"{table.name}: a labelled pair has no {blank[0]}. Fill it in, or remove the row.")
    return decided


def labelled_ids(labels: pl.DataFrame, tables: int) -> list[pl.Series]:
    """For each table, the ids that the labels speak of."""
    ends = [labels[end] for end in _ENDS]
    return [] if labels.is_empty() else ends if tables == 2 else [pl.concat(ends)]


def find_labels(labels: pl.DataFrame, records: Records) -> Labels:
    """The labels as pairs of records. Labels that contradict each other are refused."""
    if labels.is_empty():
        return NO_LABELS
    left = _records_of(labels["left_id"], records, 0)
    right = _records_of(labels["right_id"], records, len(records.ids) - 1)
    pairs, matches = pack_pairs(left, right), labels["match"].to_numpy()
    if records.linking:
        clashes = ~matches & among(pairs, np.sort(pairs[matches]))
    else:
        people = components(len(records), pairs[matches & (left != right)])
        clashes = ~matches & (people[left] == people[right])
    if clashes.any():
        a, b, _ = labels.row(int(clashes.argmax()))
        raise InputError(
            f"the labels say that {a!r} and {b!r} are different, and also make them one. Correct one label."
        )
    pairs, first = np.unique(pairs, return_index=True)
    different = np.not_equal(*unpack_pairs(pairs))
    return Labels(pairs[different], matches[first][different])


def _records_of(ids: pl.Series, records: Records, table: int) -> Ints:
    known = records.ids[table]
    positions = ids.replace_strict(known, np.arange(len(known)), default=None, return_dtype=pl.Int64)
    if positions.has_nulls():
        raise InputError(
            f"the labels have {ids.filter(positions.is_null())[0]!r} under {ids.name}, and no record of that table has "
            "this id. Remove the pair, or check which id is on which side."
        )
    found: Ints = records.record_of[positions.to_numpy() + table * len(records.ids[0])]
    return found
