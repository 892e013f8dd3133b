"""The rate and the memory of `sameas screen` on a CSV file and on a longer one, and the time for one record.

The longer file is the same rows several times over, under new ids.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from timing import timed

import sameas

RECORDS = 2000


def one_record(customers: Path, lists: list[str], result: Path) -> dict[str, float]:
    """Milliseconds for the first customers of the file, and for listed names, which all alert."""
    screener, screened = sameas.Screener(lists, model=result), sameas.load_result(result)
    columns = screened.run["inputs"][0]["columns"]

    def of(*roles: str) -> pl.Expr:
        named = [name for role in roles for name, column in columns.items() if column["role"] == role]
        return pl.concat_str(named, separator=" ", ignore_nulls=True) if named else pl.lit(None)

    details = {"birth_date": of("date"), "sex": of("sex"), "country": of("country"), "place": of("place")}
    rows = pl.read_csv(customers, infer_schema=False, n_rows=RECORDS)
    rows = rows.select(name=of("given_name", "family_name", "full_name"), **details).filter(pl.col("name") != "")
    listed = screened.alerts["listed_name"].drop_nulls().sample(rows.height, with_replacement=True, seed=0)
    times = {}
    for kind, some in (("customer", rows), ("alert", rows.with_columns(name=listed))):
        taken = []
        for row in some.iter_rows(named=True):
            start = time.perf_counter()
            screener.screen(**row)
            taken.append(1000 * (time.perf_counter() - start))
        times |= {
            f"{kind} median ms": statistics.median(taken),
            f"{kind} 99% ms": statistics.quantiles(taken, n=100)[-1],
        }
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("customers", type=Path, help="a CSV file whose first column is an unquoted id")
    parser.add_argument("--list", dest="lists", action="append", required=True)
    parser.add_argument("--times", type=int, default=5, help="how much longer the longer file is")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        longer, first = Path(scratch, "longer.csv"), Path(scratch, "first")
        header = given.customers.open("rb").readline()
        with longer.open("wb") as file:
            file.write(header)
            for copy in range(given.times):
                with given.customers.open("rb") as rows:
                    rows.readline()
                    file.writelines(b"%d-%b" % (copy, row) for row in rows)
        lists = [word for path in given.lists for word in ("--list", path)]
        runs = {
            "first night": (given.customers, first, []),
            "next night, unchanged": (given.customers, Path(scratch, "next"), ["--since", str(first)]),
            "longer file": (longer, Path(scratch, "longer"), []),
        }
        taken = {
            name: timed([sys.executable, "-m", "sameas", "screen", str(file), *lists, "--out", str(out), *more])
            for name, (file, out, more) in runs.items()
        }
        for name, (seconds, megabytes) in taken.items():
            outcome = sameas.load_result(runs[name][1]).run["outcome"]
            rows, alerts = outcome["rows"], outcome["alerts"]
            rate = f"{seconds:.1f} s, {rows / seconds:,.0f} a second"
            print(f"{name}: {rows:,} rows, {alerts:,} alerts, {rate}, {megabytes:,.0f} MB")
        for name, milliseconds in one_record(given.customers, given.lists, first).items():
            print(f"one record, {name}: {milliseconds:.2f}")


if __name__ == "__main__":
    main()
