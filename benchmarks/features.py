"""Every feature through the command line and through Python, on small and large inputs that are made here.

The floor is a process that only imports Numba and reads the same rows from CSV with Polars. The Python time is that
of a second call, in a process of its own.
"""

import argparse
import gzip
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from timing import timed

SIZES = {"small": 5_000, "large": 200_000}  # rows
FLOOR = "import sys, numba, polars; [polars.read_csv(path, infer_schema=False) for path in sys.argv[1:]]"
EXPLICIT = """[explicit]
blocking = [["dob"], ["last_name", "postcode"]]
training = [["dob"], ["first_name", "postcode"]]
[explicit.comparisons]
first_name = { levels = ["exact", { by = "jaro_winkler", at_least = 0.9 }], frequency = true }
last_name = { levels = ["exact", { by = "levenshtein", at_most = 1 }], frequency = true }
dob = { levels = ["exact", "year"] }
postcode = { levels = ["exact"] }
"""


class Feature(NamedTuple):
    command: str | None  # in the folder of inputs
    call: str  # the same in Python
    rows: str  # the CSV files whose reading is its floor
    before: str = ""  # Python that is not timed
    warm_up: str = ""  # in place of a first call, where that takes long


def dedupe(file: str, rows: str | None = None) -> Feature:
    return Feature(f"dedupe {file} --out out", f"sameas.dedupe('{file}')", rows or file)


def link(left: str, right: str, **options: str) -> Feature:
    flags = "".join(f" --{name} {value}" for name, value in options.items())
    return Feature(
        f"link {left} {right} --out out{flags}", f"sameas.link('{left}', '{right}', **{options})", f"{left} {right}"
    )


LOADED = "result = sameas.load_result('deduped')"
FEATURES = {
    "dedupe": dedupe("people.csv"),
    "link": link("people.csv", "register.csv"),
    "link, saved model": link("people.csv", "register.csv", model="linked"),
    "explicit model": link("people.csv", "register.csv", settings="explicit.toml"),
    "link companies": link("companies.csv", "suppliers.csv"),
    "dedupe companies": dedupe("suppliers.csv"),
    "tfidf": link("companies.csv", "suppliers.csv", method="tfidf"),
    "word2vec": link("companies.csv", "suppliers.csv", method="word2vec"),
    "sweep, 10 trials": Feature(
        "sweep companies.csv suppliers.csv --truth true_pairs.csv --trials 10 --out swept",
        "sameas.sweep('companies.csv', 'suppliers.csv', truth='true_pairs.csv', trials=10)",
        "companies.csv suppliers.csv",
        warm_up="sameas.sweep('companies.csv', 'suppliers.csv', truth='true_pairs.csv', trials=3)",
    ),
    "screen": Feature(
        "screen people.csv --list listed.csv --out alerts", "sameas.screen('people.csv', 'listed.csv')", "people.csv"
    ),
    "screen, 1,000 single records": Feature(
        None,
        "[screener.screen(f'{a} {b}', birth_date=born) for a, b, born in rows]",
        "listed.csv",
        "screener = sameas.Screener('listed.csv')\n"
        "rows = pl.read_csv('people.csv', n_rows=1000).select('first_name', 'last_name', 'dob').rows()",
    ),
    "selftest": Feature(
        "selftest people.csv --list listed.csv --out tested",
        "sameas.selftest('people.csv', 'listed.csv')",
        "people.csv",
    ),
    "inspect": Feature("inspect people.csv", "sameas.inspect('people.csv')", "people.csv"),
    "explain": Feature("explain deduped p1 p2", "sameas.load_result('deduped').explain('p1', 'p2')", "people.csv"),
    "evaluate": Feature(
        "evaluate deduped --truth entities.csv", "sameas.evaluate_result('deduped', 'entities.csv')", "entities.csv"
    ),
    "review, its status": Feature("review deduped --status", "sameas.review_status('deduped')", "listed.csv"),
    "review, a workbook": Feature(
        None, "sameas.export_review('deduped', f'{uuid4()}.xlsx')", "", "from uuid import uuid4"
    ),
    "merge": Feature("merge deduped --out merged.csv", "sameas.merge('deduped')", "people.csv"),
    "report": Feature(None, "result.report()", "people.csv", LOADED),
    "save": Feature(None, "result.save('out')", "people.csv", LOADED),
    "gzip": dedupe("people.csv.gz", "people.csv"),
    "Parquet": dedupe("people.parquet", "people.csv"),
    "JSON lines": dedupe("people.jsonl", "people.csv"),
    "workbook": dedupe("people.xlsx", "people.csv"),
    "pandas in and out": Feature(
        None, "sameas.dedupe(frame).clusters.to_pandas()", "people.csv", "frame = pl.read_csv('people.csv').to_pandas()"
    ),
    "wide table": dedupe("wide.csv"),
    "long values": dedupe("long.csv"),
    "many aliases": dedupe("aliases.csv"),
    "huge clusters": dedupe("crowds.csv"),
}


def write_inputs(rows: int, seed: int) -> None:
    import polars as pl
    from inputs import Maker, with_ids

    import sameas

    maker = Maker(seed)
    everyone, firms = maker.people(rows * 2 // 3), maker.companies(rows)
    people, companies = maker.retell(everyone, rows, "p"), with_ids(firms, "c")
    suppliers, tenth = maker.retell(firms, rows // 10, "s"), people.head(rows // 10)
    names = pl.concat_str("first_name", "last_name", separator=" ")
    further = {f"answer_{n}": maker.words(3 + n * n, tenth.height) for n in range(60)}
    words = maker.words(20_000, 150 * 100)
    notes = pl.lit(pl.Series(words.reshape((100, 150)).arr.join(" ")).gather(tenth["entity"] % 100))
    others = [pl.lit(maker.words(1500, tenth.height)) + " " + pl.col("last_name") for _ in range(20)]
    tables = {
        "people": people,
        "register": with_ids(everyone.head(rows // 4), "r"),
        "companies": companies,
        "suppliers": suppliers,
        "listed": with_ids(maker.people(10_000), "L").select("id", names.alias("name"), "dob"),
        "wide": tenth.with_columns(**further),
        "long": tenth.with_columns(notes=notes),
        "aliases": tenth.with_columns(aliases=pl.concat_str(others, separator="|")),
        "crowds": maker.retell(everyone.head(5), rows, "p"),
        "true_pairs": companies.join(suppliers, "entity").select(left_id="id", right_id="id_right"),
    }
    for name, table in tables.items():
        table.drop("entity", strict=False).write_csv(f"{name}.csv")
    people.select("id", "entity").write_csv("entities.csv")
    people = people.drop("entity")
    people.write_parquet("people.parquet"), people.write_ndjson("people.jsonl"), people.write_excel("people.xlsx")
    Path("people.csv.gz").write_bytes(gzip.compress(Path("people.csv").read_bytes(), 1))
    Path("explicit.toml").write_text(EXPLICIT)
    sameas.dedupe("people.csv").save("deduped")
    sameas.link("people.csv", "register.csv").save("linked")


def time_call(feature: Feature) -> float:
    import polars as pl

    import sameas

    names = {"sameas": sameas, "pl": pl}
    exec(f"{feature.before}\n{feature.warm_up or feature.call}", names)
    start = time.perf_counter()
    exec(feature.call, names)
    return time.perf_counter() - start


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a process of its own, which keeps this one small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"default: all of {'; '.join(FEATURES)}")
    parser.add_argument("--size", choices=SIZES, action="append")
    parser.add_argument("--seed", type=int, default=int(time.time()), help="default: a new one")
    given = parser.parse_args()
    print(f"Seed {given.seed}\n{'':38}{'Python s':>9}{'command s':>11}{'x floor':>9}{'MB':>7}")
    for size in given.size or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            apart(write_inputs, SIZES[size], given.seed)
            for name in given.features or FEATURES:
                feature = FEATURES[name]
                line = f"{size:6}{name:32}{apart(time_call, feature):9.2f}"
                if feature.command:
                    floor, _ = timed([sys.executable, "-c", FLOOR, *feature.rows.split()])
                    seconds, megabytes = timed([sys.executable, "-m", "sameas", *feature.command.split()])
                    line += f"{seconds:11.2f}{seconds / floor:9.1f}{megabytes:7.0f}"
                print(line, flush=True)


if __name__ == "__main__":
    main()
