"""The scripts in examples/, on small tables of invented people."""

import runpy
from pathlib import Path

import polars as pl
from population import Noise, people, two_tables

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(script, sample, columns, folder, capsys):
    """Each line that the script prints, under its first word, in order."""
    for name, table in zip(("left", "right"), sample.tables, strict=True):
        table.select("id", **columns).write_csv(folder / f"{name}.csv")
    pairs = sorted(sorted(pair) for pair in sample.true_pairs())
    pl.DataFrame(pairs, ["left_id", "right_id"], orient="row").write_csv(folder / "truth.csv")
    runpy.run_path(str(EXAMPLES / script))["main"](folder)
    lines = {}
    for words in filter(None, map(str.split, capsys.readouterr().out.splitlines())):
        lines.setdefault(words[0], []).append(words[1:])
    return lines


def test_two_classes_find_households_and_three_find_persons(tmp_path, capsys):
    sample = two_tables(people(1500, seed=7, sizes=(3, 4, 5)), shared=1200, seed=8, noise=Noise(move=0, typo=0.1))
    columns = {
        "block": pl.col("town"),
        **{name: pl.col(name) for name in ("first_name", "last_name", "sex")},
        "house_number": pl.col("street").str.extract(r"^(\d+)"),
        "street": pl.col("street").str.extract(r" (.*)"),
        "phone": pl.col("postcode") + pl.col("street").str.extract(r"^(\d+)").str.zfill(3),  # one to a house
        "age": 2020 - pl.col("dob").str.head(4).cast(int),
    }
    lines = run("herzog_census.py", sample, columns, tmp_path, capsys)
    two_classes, three_classes = (float(row[0]) for row in lines["first_name"])
    assert two_classes < 0.5 < 0.75 < three_classes
    found = {name: list(map(int, lines[name][0])) for name in ("crude", "param", "param2", "em", "em2", "default")}
    assert all(false <= 0.002 * (true + false) for true, false, _, _ in found.values())
    assert found["default"][0] > found["crude"][0]


def test_the_models_beat_names_alone(tmp_path, capsys):
    sample = two_tables(people(1500, seed=9), shared=300, seed=10)
    columns = {
        "name": pl.col("first_name") + " " + pl.col("last_name"),
        "date_of_birth": pl.col("dob"),
        "country": pl.when(pl.col("sex") == "F").then(pl.lit("Finland")).otherwise(pl.lit("Estonia")),
    }
    lines = run("thesis_persons.py", sample, columns, tmp_path, capsys)
    embedding, appendix, default = (float(lines[name][0][-4]) for name in ("embedding", "appendix", "default"))
    assert 0.3 < embedding < min(appendix, default)
