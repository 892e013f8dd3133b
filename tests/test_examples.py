"""The commands of the README, on the files in examples/."""

from pathlib import Path

import polars as pl
from outcomes import command, f1
from population import Sample

ROOT = Path(__file__).parent.parent


def check(job, files, out):
    done = command(job, *files, "--out", out, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert "Warnings" not in done.stdout
    person = dict(pl.read_csv(ROOT / "examples" / "people.csv").drop("table").rows())
    truth = Sample(tuple(pl.read_csv(ROOT / file, infer_schema=False) for file in files), person).true_pairs()
    found = pl.read_csv(out / "links.csv").filter(decision="match").select("left_id", "right_id").rows()
    return f1(set(map(frozenset, found)), truth)


def test_the_example_files_link(tmp_path):
    assert check("link", ["examples/customers.csv", "examples/register.csv"], tmp_path / "result") > 0.97


def test_the_example_customers_deduplicate(tmp_path):
    assert check("dedupe", ["examples/customers.csv"], tmp_path / "result") > 0.95
