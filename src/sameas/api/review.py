"""Review a result, and get its final, joined and merged tables."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

lazy import polars as pl

from sameas.api.options import PathLike
from sameas.errors import InputError
from sameas.settings.checks import check_choice, check_whole
from sameas.settings.review import KeptRows, Undecided
lazy from sameas.api.entities import resolve
lazy from sameas.api.linkage import run_again
lazy from sameas.entities.resolution import Resolution, load_resolution
lazy from sameas.files.folder import check_destination
lazy from sameas.files.tables import Source
lazy from sameas.labels.store import STORE_FILE, read_history, reviewer_name
lazy from sameas.result.id_types import typed_clusters, typed_ids
lazy from sameas.result.loading import load_linkage
lazy from sameas.result.result import Result, input_rows
lazy from sameas.review.cases import Cases, saved_run
lazy from sameas.review.delivering import check_target, deliver
lazy from sameas.review.final import FINAL_FILES, Final, Records, apply_decisions, save_final
lazy from sameas.review.importing import Imported, import_workbook
lazy from sameas.review.joining import join_clusters, join_tables
lazy from sameas.review.merging import merge_records
lazy from sameas.review.opening import open_cases
lazy from sameas.review.server import serve
lazy from sameas.review.status import ReviewStatus, status_of
lazy from sameas.review.workbook import export_workbook

type Inputs = Source | Sequence[Source] | None


def serve_review(
    folder: PathLike,
    *,
    reviewer: str | None = None,
    port: int = 0,
    announce: Callable[[str], None] = print,
    inputs: Inputs = None,
    encoding: str | None = None,
) -> None:
    """Serve the review page of a saved result on this computer, until interrupted. `announce` is given its link.

    `reviewer` is by default the name of your account. `inputs` and `encoding` are as in `load_result`.
    """
    if find_spec("flask") is None:
        raise InputError(
            "the review page needs Flask. Install the review extra, with pip install 'sameas[review]', "
            "or review in a workbook with --export and --import."
        )

    def refit(before: Result, labels: pl.DataFrame, taught: pl.DataFrame) -> Cases:
        if "sources" in before.run:  # its decisions apply as in any run that follows on, and its ids are kept
            resolve({}, since=folder, refit=taught.height > 0).save(folder)
        else:
            run_again(before, labels, taught).save(folder)
        return _cases(folder, None, None)

    serve(_cases(folder, inputs, encoding), reviewer_name(reviewer), port, announce, refit)


def export_review(
    folder: PathLike,
    workbook: PathLike,
    *,
    samples: bool = False,
    limit: int | None = None,
    inputs: Inputs = None,
    encoding: str | None = None,
) -> int:
    """Write the undecided pairs or alerts, or else the `samples`, to a new .xlsx file. Returns how many."""
    if limit is not None:
        check_whole("limit", limit, 1, 2**31)
    cases = _cases(folder, inputs, encoding)
    if samples and cases.job == "screen":
        raise InputError("a screening has alerts and no samples. Leave out --samples.")
    return export_workbook(cases, Path(workbook), "samples" if samples else "review", limit)


def import_review(
    folder: PathLike,
    workbook: Source,
    *,
    reviewer: str | None = None,
    inputs: Inputs = None,
    encoding: str | None = None,
) -> Imported:
    """Store all the decisions in a returned workbook, or none. It may have been saved as CSV, in this `encoding`."""
    return import_workbook(_cases(folder, inputs, encoding), workbook, reviewer_name(reviewer), encoding)


def review_status(folder: PathLike, *, inputs: Inputs = None, encoding: str | None = None) -> ReviewStatus:
    """The `progress`, the `decisions` that stand, and the `errors` that the samples have measured."""
    return status_of(_cases(folder, inputs, encoding))


def finalise(
    folder: PathLike, *, undecided: Undecided = "keep", inputs: Inputs = None, encoding: str | None = None
) -> Final:
    """Apply the decisions to a saved link or dedupe, and write the final_*.csv files beside its own.

    Pairs for review that have no answer are left as the run had them, unless `undecided` is `non-match`, or `match`
    for those with a probability above 0.5.
    """
    path = _folder(folder)
    result = _result(path, inputs, encoding)
    check_destination(path, FINAL_FILES, adding=True)
    final, _ = _final(result, path, undecided)
    save_final(final, path)
    links, conflicts, labels = (typed_ids(own, final.run) for own in (final.links, final.conflicts, final.labels))
    clusters = typed_clusters(final.clusters, final.run)
    return replace(final, links=links, clusters=clusters, conflicts=conflicts, labels=labels)


def join(
    result: Result | PathLike,
    out: PathLike | None = None,
    *,
    rows: KeptRows = "all",
    undecided: Undecided = "keep",
    overwrite: bool = False,
    inputs: Inputs = None,
    encoding: str | None = None,
    announce: Callable[[Final], None] | None = None,
) -> pl.DataFrame:
    """The two inputs of a link side by side, through their matches; or the input of a dedupe with its clusters.

    `rows` says which unlinked rows are kept. If `result` is a folder, its decisions apply as in `finalise`, and
    `announce` is given the outcome. `out` is a .csv, .parquet or .xlsx file to write.

    >>> import polars as pl, sameas
    >>> ours = pl.DataFrame({"id": ["c1", "c2"], "name": ["Ada Quill", "Bo Tran"], "dob": ["1975-03-12", "1990-07-01"]})
    >>> theirs = pl.DataFrame({"id": ["r1"], "name": ["QUILL, Ada"], "born": ["12 March 1975"]})
    >>> join(sameas.link(ours, theirs)).select("left_id", "left_name", "right_name", "born").rows()
    [('c1', 'Ada Quill', 'QUILL, Ada', '12 March 1975'), ('c2', 'Bo Tran', None, None)]
    """
    check_choice("rows", rows, get_args(KeptRows))

    def make(final: Final, records: Records) -> pl.DataFrame:
        if final.clusters is None:
            return join_tables(final.links, records(), final.run, rows)
        if rows != "all":
            raise InputError(f"rows is {rows!r}, but a deduplication has one table. Leave it out.")
        return join_clusters(final.clusters, records()[0], final.run)

    return _table(make, result, out, undecided, overwrite, inputs, encoding, announce)


def merge(
    result: Result | PathLike,
    out: PathLike | None = None,
    *,
    undecided: Undecided = "keep",
    overwrite: bool = False,
    inputs: Inputs = None,
    encoding: str | None = None,
    announce: Callable[[Final], None] | None = None,
) -> pl.DataFrame:
    """One record for each cluster, with the id that each value came from. The options are those of `join`.

    Only matches and decisions bring records together, and not the pairs that still await review.

    >>> import polars as pl, sameas
    >>> names, born = ["Ada Quill", "Bo Tran", "Ada M. Quill"], ["1975-03-12", "1990-07-01", "1975-03-12"]
    >>> merge(sameas.dedupe(pl.DataFrame({"name": names, "born": born}))).rows()
    [('1', 2, 'Ada M. Quill', '3', '1975-03-12', '1'), ('2', 1, 'Bo Tran', '2', '1990-07-01', '2')]
    """

    def make(final: Final, records: Records) -> pl.DataFrame:
        return merge_records(final.links, final.clusters, records(), final.run)

    return _table(make, result, out, undecided, overwrite, inputs, encoding, announce, merging=True)


def _table(
    make: Callable[[Final, Records], pl.DataFrame],
    source: Result | PathLike,
    out: PathLike | None,
    undecided: Undecided,
    overwrite: bool,
    inputs: Inputs,
    encoding: str | None,
    announce: Callable[[Final], None] | None,
    *,
    merging: bool = False,
) -> pl.DataFrame:
    if isinstance(source, Result):
        folder, result = None, source.with_text_ids()
    else:
        folder = _folder(source)
        result = _result(folder, inputs, encoding)
    if out is not None:
        check_target(Path(out), result._inputs, folder, result.run, overwrite)
    final, records = _final(result, folder, undecided, merging=merging)
    table = make(final, records)
    if isinstance(result, Resolution) and final.clusters is not None:
        table = result.with_entity_ids(table, final.clusters)
    if out is not None:
        deliver(table, Path(out), folder, result.run)
    if announce:
        announce(final)
    if final.clusters is None:  # the ids of a merged link are texts such as `left:7`
        return table if merging else typed_ids(table, final.run)
    return typed_ids(table, final.run, ["cluster_id", *(table.columns[3::2] if merging else ["id"])])


def _final(
    result: Result, folder: Path | None, undecided: Undecided, *, merging: bool = False
) -> tuple[Final, Records]:
    check_choice("undecided", undecided, get_args(Undecided))
    records = cache(lambda: input_rows(result))  # the inputs are read only if they are needed
    history = read_history(folder and folder / STORE_FILE)
    return apply_decisions(result, history, undecided, records, merging=merging), records


def _result(folder: Path, inputs: Inputs, encoding: str | None) -> Result:
    if saved_run(folder)["job"] == "screen":
        raise InputError(
            f"{folder} holds a screening, which has no links or clusters. Its decisions show in `sameas review "
            "--status`, and in alerts.csv and cleared.csv from the next screening on."
        )
    result = load_linkage(folder, inputs, encoding)
    return load_resolution(result, folder) if "sources" in result.run else result


def _cases(folder: PathLike, inputs: Inputs, encoding: str | None) -> Cases:
    return open_cases(_folder(folder), inputs, encoding)


def _folder(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"the result is a {type(given).__name__}, but must be the folder of a saved one.")
    return Path(given)
