"""The cost of `resolve`, of a night with 1% changed, and of a lookup, beside `dedupe` on the same rows.

The folder holds records.csv with the columns id, first_name, last_name, date_of_birth, sex, street_address, postcode,
city and email. Its rows are dealt out to three sources with different layouts.
"""

import argparse
import json
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from timing import timed

import sameas

CHANGED, LOOKUPS = 0.01, 60  # of the rows, in equal parts added, edited and deleted; and records looked up


def lay_out(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    def born(form: str) -> pl.Expr:
        day = pl.col("date_of_birth")
        return day.str.to_date("%Y-%m-%d", strict=False).dt.strftime(form).fill_null(day)

    crm, cards, loans = (rows.filter(source=source).drop("source") for source in range(3))
    name = pl.concat_str("last_name", "first_name", separator=", ", ignore_nulls=True)
    address = {"addr": "street_address", "zip": "postcode", "town": "city"}
    return {
        "crm": crm,
        "cards": cards.select("id", cardholder=name, dob=born("%m/%d/%Y"), **address, mail="email"),
        "loans": loans.select("id", "sex", given="first_name", surname="last_name", born=born("%d.%m.%Y"), **address),
    }


def write_days(records: pl.DataFrame, folder: Path) -> None:
    """Monday's and Tuesday's sources, and the rows of crm that only Tuesday has."""
    random = np.random.default_rng(0)
    fate = pl.Series(random.random(records.height) * 3 / CHANGED).floor()  # 0 is added, 1 edited and 2 deleted
    rows = records.with_columns(source=random.integers(0, 3, records.height))
    moved = pl.when(fate == 1).then(pl.col("street_address").shift()).otherwise("street_address")
    days = {"monday": rows.filter(fate != 0), "tuesday": rows.with_columns(street_address=moved).filter(fate != 2)}
    for day, own in days.items():
        (folder / day).mkdir(parents=True)
        for name, table in lay_out(own).items():
            table.write_csv(folder / day / f"{name}.csv")
    lay_out(rows.filter(fate == 0))["crm"].write_csv(folder / "new.csv")


def cost(command: list[str]) -> dict[str, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, _ = timed(command)
    return {"seconds": seconds, "cpu": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])}


def run(*words: str | Path) -> dict[str, float]:
    return cost([sys.executable, "-m", "sameas", *map(str, words)])


def resolve(folder: Path, day: str, out: str, *options: str | Path) -> dict[str, float]:
    return run("resolve", *sorted((folder / day).glob("*.csv")), "--out", folder / out, *options)


def look_up(folder: Path) -> dict[str, tuple[float, ...]]:
    """Wall and CPU time: seconds to open the store in a new process, and ms for a record alone and among many."""
    code = "import sys, sameas; sameas.Entities(sys.argv[1])"
    opening = cost([sys.executable, "-c", code, str(folder / "first")])
    store, new = sameas.Entities(folder / "first"), pl.read_csv(folder / "new.csv", infer_schema=False)

    def milliseconds(work: Callable[..., object], given: object) -> np.ndarray:
        start = time.perf_counter(), time.process_time()
        work(given, source="crm")
        return 1000 * np.subtract((time.perf_counter(), time.process_time()), start)

    alone = np.median([milliseconds(store.find, record) for record in new.head(LOOKUPS).to_dicts()], axis=0)
    figures = {"open": opening.values(), "alone": alone, "among many": milliseconds(store.lookup, new) / new.height}
    return {name: tuple(round(float(one), 2) for one in own) for name, own in figures.items()}


def differing_rows(*folders: Path) -> int:
    """The rows whose entity has not the same records in both folders."""
    one, other = (pl.read_csv(folder / "entities.csv", infer_schema=False) for folder in folders)
    ids, size = ("entity_id", "entity_id_right"), pl.len()
    both = one.join(other, ["source", "id"])
    return both.filter(pl.any_horizontal(size.over(own) != size.over(ids) for own in ids)).height


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the sources and the results")
    given = parser.parse_args()
    records = pl.read_csv(given.folder / "records.csv", infer_schema=False)
    with tempfile.TemporaryDirectory() as scratch:
        whole, tenth = (Path(given.keep or scratch, name) for name in ("whole", "tenth"))
        write_days(records, whole)
        write_days(records.head(records.height // 10), tenth)
        resolve(tenth, "monday", "first")  # which also warms the caches
        resolve(tenth, "tuesday", "night", "--since", tenth / "first")
        turns = [
            {
                "dedupe": run("dedupe", given.folder / "records.csv", "--out", whole / "dedupe"),
                "resolve": resolve(whole, "monday", "first"),
                "night": resolve(whole, "tuesday", "night", "--since", whole / "first"),
            }
            for _ in range(given.runs)
        ]
        figures: dict[str, object] = {
            job: {name: round(statistics.median(turn[job][name] for turn in turns), 2) for name in own}
            for job, own in turns[0].items()
        }
        resolve(whole, "tuesday", "full", "--model", whole / "first")
        figures["rows unlike a full run"] = differing_rows(whole / "night", whole / "full")
        for folder in (whole, tenth):
            figures[f"lookup, {folder.name}"] = look_up(folder)
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
