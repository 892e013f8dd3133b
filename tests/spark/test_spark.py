"""On a cluster of two executors, the results of one machine. That is the oracle throughout."""

import gzip
import json
import os
import threading
from compression import zstd
from contextlib import contextmanager
from functools import partial
from random import Random

import numpy as np
import polars as pl
import psutil
import pytest
from companies import companies, registers
from outcomes import clustered, command, f1, matches, plus
from polars.testing import assert_frame_equal
from population import one_table, people, retell, table, two_tables
from sources import customers, lay_out
from things import REGIONS, advertise, mill_lists, mills, products, survey, two_lists

import sameas
from sameas.fields.records import Records
from sameas.files.tables import read_table
from sameas.spark.session import check_installed, on_driver, start_session

# PySpark says this at every use of Arrow, although no data of ours goes through pandas.
pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas:FutureWarning")


@pytest.fixture(scope="module")
def spark():
    try:
        check_installed()
    except sameas.InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    session = start_session("local-cluster[2,1,1024]", **{"spark.default.parallelism": "2"})
    yield session
    session.stop()


@pytest.fixture
def spread(spark, tmp_path):
    """Turns a table into a Spark DataFrame of two partitions, with its rows in another order."""

    def convert(rows):
        folder = tmp_path / f"table{len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        for at, some in enumerate(rows.sample(fraction=1, shuffle=True, seed=1).iter_slices(len(rows) // 2 + 1)):
            some.write_parquet(folder / f"{at}.parquet")
        return spark.read.parquet(str(folder))

    return convert


def stated(spark, name, value):
    from sameas.spark import storage

    return storage.stated(spark, {name: str(value)})


def collected(rows):
    return pl.DataFrame([tuple(row) for row in rows.collect()], rows.columns, orient="row")


def assert_same(found, alone, *, but=()):
    assert alone.links.height > 20
    assert_frame_equal(collected(found.links), alone.links, check_row_order=False, check_dtypes=False, check_exact=True)
    if alone.clusters is not None:
        assert_frame_equal(collected(found.clusters), alone.clusters, check_row_order=False)
    assert found.run["outcome"] == pytest.approx(alone.run["outcome"] | {key: found.run["outcome"][key] for key in but})
    assert found.run["warnings"] == alone.run["warnings"]


def executors_of(context):
    """The processes of this cluster's executors. psutil passes over the workers that end while it looks."""
    own = set(psutil.Process(context._gateway.proc.pid).children(recursive=True))
    return [
        one
        for one in psutil.process_iter(["cmdline"])
        if one in own and "CoarseGrainedExecutorBackend" in " ".join(one.info["cmdline"] or ())
    ]


@contextmanager
def an_executor_killed(spark, at_job):
    """Kills one executor of this session's own cluster, once so many jobs have started."""
    context, killed, done = spark.sparkContext, [], threading.Event()
    tracker = context.statusTracker()
    executors = executors_of(context)
    first = max(tracker.getJobIdsForGroup(), default=0)

    def watch():
        while not killed and not done.wait(0.05):
            if max(tracker.getActiveJobsIds(), default=0) >= first + at_job:
                executors[0].kill()
                killed.append(executors[0])

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
    assert killed


def test_a_deduplication_trained_on_spark(spark, spread, tmp_path):
    sample = one_table(people(2500, seed=3), seed=4)
    (rows,) = sample.tables
    found = sameas.dedupe(spread(rows))
    found.save(tmp_path / "out")
    alone = sameas.dedupe(rows, model=tmp_path / "out")
    assert_same(found, alone)
    assert_frame_equal(found.model.counts, alone.model.counts)
    truth = sample.true_pairs()
    assert f1(clustered(alone), truth) >= f1(clustered(sameas.dedupe(rows)), truth) - 0.005

    written = pl.read_parquet(tmp_path / "out" / "links.parquet" / "*.parquet")
    assert_frame_equal(written, alone.links, check_row_order=False)
    listed = json.loads((tmp_path / "out" / "run.json").read_text())["files"]
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"run.json", *listed}
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "out").rglob("*"))
    assert found.summary() == alone.summary()
    for name in ("columns", "cluster_sizes", "trade_off"):
        assert_frame_equal(found.tables[name], alone.tables[name], abs_tol=0.11)
    ours, theirs = found.tables["weights"], alone.tables["weights"]
    assert_frame_equal(ours.drop("non_match"), theirs.drop("non_match"))
    # A pair that was set aside and is then scored again inside a cluster is counted twice.
    assert 0 <= ours["non_match"].sum() - theirs["non_match"].sum() <= 0.01 * theirs["non_match"].sum()


def test_a_link_with_labels_and_a_bound(spark, spread):
    sample = two_tables(people(1600, seed=1), shared=600, seed=2)
    pairs = sorted(map(sorted, sample.true_pairs()))
    labels = pl.DataFrame(
        [(*pairs[0], "non-match"), (pairs[1][0], pairs[2][1], "match")], ["left_id", "right_id", "label"], orient="row"
    )
    options = {"model": sameas.link(*sample.tables).model, "labels": labels, "false_match_rate": 0.001}
    alone = sameas.link(*sample.tables, **options)
    assert alone.run["outcome"]["cardinality"] == "one-to-one"
    assert_same(sameas.link(*map(spread, sample.tables), **options), alone)


def test_the_lesson_of_a_saved_model_applies_on_spark(spread):
    left, right, truth = registers(400, 100, 100, seed=7)
    asked = sameas.link(left, right).questions(20).select("left_id", "right_id")
    labels = asked.with_columns(label=pl.Series([frozenset(pair) in truth for pair in asked.rows()]).cast(pl.String))
    model = sameas.link(left, right, labels=labels).model
    assert "lesson" in model.parameters
    assert_same(sameas.link(spread(left), spread(right), model=model), sameas.link(left, right, model=model))


def test_a_small_table_against_a_large_one_with_duplicates(spread, monkeypatch):
    from sameas.spark import linkage

    made, make_shards = [], linkage.make_shards
    monkeypatch.setattr(linkage, "make_shards", lambda *given: made.append(make_shards(*given)) or made[0])
    everyone, random = people(5000, seed=6), Random(6)
    small = table([retell(one, random) for one in everyone[:200]], "b")
    large = plus(table(everyone, "a"), [*everyone[:30], *(retell(one, random) for one in everyone[20:80])])
    labels = pl.DataFrame({"left_id": ["a4000"], "right_id": ["b199"], "label": ["match"]})
    model = sameas.link(large, small).model
    alone = sameas.link(large, small, model=model, labels=labels)
    assert alone.run["outcome"]["cardinality"] == "many-to-one"
    assert_same(sameas.link(spread(large), small, model=model, labels=labels), alone)
    assert not made[0].at_home  # the large table stayed where it was read


def test_organisations_are_linked_and_calibrated_alike(spark, spread):
    left, right, _ = registers(4000, 100, 60, seed=7, columns=("name", "address", "city"))
    left = plus(left, left[:40].drop("id").to_dicts())
    found, alone = sameas.link(spread(left), spread(right)), sameas.link(left, right)
    assert_same(found, alone)
    assert found.model.parameters == alone.model.parameters


def test_what_the_rows_teach_is_learned_on_spark_too(spread, tmp_path):
    sample = two_lists(mills(1200, seed=1), survey, seed=2)
    left, right = sample.tables
    right = right.rename({"name": "site", "owner": "name"}).with_columns(pl.col("region").replace(REGIONS))
    right = right.with_columns(pl.col("site") + " Listed")
    found = sameas.link(spread(left), spread(right))
    found.save(tmp_path / "out")
    alone = sameas.link(left, right, model=tmp_path / "out")
    assert_same(found, alone)
    assert found.model.parameters["fields"] == sameas.link(left, right).model.parameters["fields"]
    assert found.run["settings"] == alone.run["settings"] == sameas.link(left, right).run["settings"]
    assert f1(matches(alone), sample.true_pairs()) > 0.98


def test_a_model_of_people_and_companies_follows_a_larger_table_alike(spread):
    def customers(count):
        rows = one_table(people(count, seed=1), seed=2).tables[0]
        rows = rows.select("id", "dob", "street", "email", name=pl.concat_str("first_name", "last_name", separator=" "))
        return plus(rows, [one | {"street": one["address"]} for one in 2 * companies(count // 5, seed=3)])

    model = sameas.dedupe(customers(300)).model
    rows = customers(900).with_columns(pl.col("email").fill_null("post@bank.example"))
    found, alone = sameas.dedupe(spread(rows), model=model), sameas.dedupe(rows, model=model)
    assert_same(found, alone)
    assert found.model.parameters == alone.model.parameters != model.parameters
    assert alone.run["settings"]["columns"]["name"]["role"] == "party_name"
    assert alone.run["settings"]["columns"]["email"]["placeholders"] == ["post@bank.example"]


def test_an_adjusted_deduplication_from_a_sample(spread, tmp_path, monkeypatch):
    from sameas.spark import training

    monkeypatch.setattr(training, "CONTESTED", 70_000)  # a little under all the candidates
    sample = mill_lists(seed=1)
    found = sameas.dedupe(spread(*sample.tables))
    found.save(tmp_path / "out")
    alone = sameas.dedupe(*sample.tables, model=tmp_path / "out")
    assert "adjustment" in alone.model.parameters
    assert_same(found, alone)
    assert f1(clustered(alone), sample.true_pairs()) > 0.93


def test_descriptions_and_amounts_on_spark(spread):
    sample = two_lists(products(1000, seed=1), advertise, seed=2)
    alone = sameas.link(*sample.tables)
    assert_same(sameas.link(*map(spread, sample.tables), model=alone.model), alone)


def test_tfidf_clusters_near_names(spark, spread):
    left, right, _ = registers(600, 300, 0, seed=8)
    rows = pl.concat([left, right])
    settings = sameas.Settings(method="tfidf", embedding=sameas.Embedding(distance_threshold=1.5))
    assert_same(
        sameas.dedupe(spread(rows), settings=settings), sameas.dedupe(rows, settings=settings), but=["pairs_compared"]
    )


def test_a_task_reads_all_its_rows_before_it_writes(spark, tmp_path, monkeypatch):
    import pickle

    from sameas.spark import loading, worker

    monkeypatch.setenv("SPARK_LOCAL_DIRS", str(tmp_path))
    monkeypatch.setattr(worker, "_set_up", lambda: None)
    rows = pl.DataFrame({"id": list("abcdef")}).to_arrow()
    batches = iter(rows.to_batches(2))
    next(worker.serve_rows(pickle.dumps(partial(loading._from_rows, 0, "rows", rows.slice(0, 0), 2)), batches))
    assert next(batches, None) is None


def test_components_that_no_one_task_holds(spark):
    from sameas.spark.cluster import Cluster
    from sameas.spark.components import label_components
    from sameas.spark.messages import Inbox, Message
    from sameas.spark.partitioner import Partitioner
    from sameas.spark.transport import KEYED, Messages

    chains = np.random.default_rng(1).permutation(60).astype(np.uint64).reshape(10, 6)
    ends = np.sort([chains[:, :-1].ravel(), chains[:, 1:].ravel()], axis=0)
    pairs = pl.DataFrame({"a": ends[0], "b": ends[1]})
    messages = [Message(at, "pairs", pairs[at::2]).pack() for at in range(2)]
    with stated(spark, "spark.sameas.taskRows", 5):
        labelled = label_components(
            Cluster(spark), Messages.of_rows(spark.createDataFrame(messages, KEYED)), "pairs", 50, Partitioner(2)
        )
    stars = pl.concat(Inbox(0, labelled.collect())["components"])
    assert sorted(stars.rows()) == sorted((min(one), other) for one in chains.tolist() for other in sorted(one)[1:])


@pytest.mark.parametrize("parts", [1, 3, 50])
@pytest.mark.parametrize("one_family", [False, True])
def test_homes_are_even_whatever_the_names(spark, parts, one_family):
    from sameas.spark.partitioner import even_partitioner

    random = np.random.default_rng(parts)
    every = random.integers(0, 1 << (55 if one_family else 63), 200_000, np.uint64)
    sample = Records((), (), np.empty(0), (20_000,), pl.DataFrame(), np.sort(every[:20_000]))
    sizes = np.bincount(even_partitioner(parts, sample, [len(every)]).of(pl.Series(every)).astype(int))
    assert len(sizes) == parts and sizes.max() < 1.2 * sizes.mean()


@pytest.mark.parametrize(
    "text", ["id,name,born\n1,Ada Quill,1975\n2,Bo\n", "id,name\n7,Ada Quill\n8,Bo Tran\n7,Cy Young\n"]
)
def test_bad_input_on_an_executor_gives_the_message_of_one_machine(spark, tmp_path, text):
    (path := tmp_path / "records.csv").write_text(text)
    with pytest.raises(sameas.InputError) as alone:
        sameas.dedupe(path)
    with pytest.raises(sameas.InputError) as found:
        sameas.dedupe(path, spark=spark)
    assert str(found.value) == str(alone.value)


def loaded(spark, path, encoding=None):
    from sameas.spark.cluster import Cluster
    from sameas.spark.loading import load_tables

    (table,) = load_tables(Cluster(spark), [path], encoding).samples
    return table


def reading(read, *given, **options):
    """What was read, in no order, or the refusal."""
    try:
        table = read(*given, **options)
    except sameas.InputError as error:
        return str(error)
    return table.frame.sort("id").to_dicts(), table.blank_rows, table.notes


RECORDS = "id,name,balance\n" + "".join(f'c{number},"Åsa\nÖst",2\n' for number in range(300))
TEXTS = {
    "total.csv": (f"Report\n\n{RECORDS}\nTotal,,600\n".encode(), None, "line 605: a total"),
    "quotes.csv": (f'{RECORDS}c7,"Al,1\nc8,Bo",2\n'.encode(), None, "line 602: a quoted cell"),
    "quotes.csv.gz": (gzip.compress(f'{RECORDS}c7,"Al,1\nc8,Bo,2"\n'.encode()), None, "line 602: a quoted cell"),
    "little end.csv": (RECORDS.encode("utf-16-le"), "utf-16-le", "'c299'"),
    "big end.csv": (RECORDS.encode("utf-16-be"), "utf-16-be", "'c299'"),
    "unnamed encoding.csv": (RECORDS.encode("cp1252"), None, "line 2: the bytes are not UTF-8"),
    "packed.csv": (zstd.compress(RECORDS.encode()), None, "'c299'"),
    "cut.csv": (zstd.compress(RECORDS.encode()) + zstd.compress(b"c300,Al,1\n")[:-5], None, "cannot be unpacked"),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", TEXTS)
def test_text_of_any_size_is_read_as_on_one_machine(spark, tmp_path, monkeypatch, name, large):
    content, encoding, expected = TEXTS[name]
    (path := tmp_path / name).write_bytes(content)
    if large:
        monkeypatch.setattr("sameas.spark.loading.WHOLE_FILE", 10)
    with stated(spark, "spark.sql.files.maxPartitionBytes", 500), stated(spark, "spark.sameas.taskRows", 70):
        with stated(spark, "spark.sql.execution.arrow.maxRecordsPerBatch", 50):
            found = reading(loaded, spark, path, encoding)
        assert spark.conf.get("spark.sql.files.maxPartitionBytes") == "500"
    assert found == reading(read_table, path, label="records", encoding=encoding)
    assert expected in str(found)


def test_spark_does_not_unpack_what_it_would_not_check(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("sameas.spark.loading.WHOLE_FILE", 10)
    (path := tmp_path / "a.csv.zst").write_bytes(TEXTS["cut.csv"][0])
    assert "Take .zst off its name" in reading(loaded, spark, path)


@pytest.mark.parametrize("limit", [10, 1 << 20])
def test_each_text_file_of_a_folder_has_its_own_footer(spark, tmp_path, monkeypatch, limit):
    monkeypatch.setattr("sameas.spark.loading.WHOLE_FILE", limit)
    for part in "ab":
        (tmp_path / f"{part}.csv").write_text(f"id,name\n{part}1,Al\n{part}2,Bo\n2 rows selected\n")
    table = loaded(spark, tmp_path)
    assert sorted(table.frame["id"]) == ["a1", "a2", "b1", "b2"]
    assert [note.partition(":")[0] for note in table.notes] == [f"{tmp_path}/{part}.csv, line 4" for part in "ab"]


NAMED = {"id": ["1"], "name": ["Al"]}
FOLDERS = {
    "a later file has more": ({"a": NAMED, "b": NAMED | {"alias": ["Bo"]}}, "b.parquet has other columns"),
    "a later file has fewer": ({"a": NAMED, "b": {"id": ["2"]}}, "b.parquet has other columns"),
    "a nested field": ({"a": NAMED | {"s": [{"x": 1}]}, "b": NAMED | {"s": [{"x": 1, "y": 2}]}}, "other columns"),
    "a file beside partitions": ({"a": NAMED, "zip=01/b": NAMED}, "b.parquet has other columns"),
    "another order": ({"a": NAMED, "b": {"name": ["Bo"], "id": ["2"]}}, "'Bo'"),
    "a plain subfolder": ({"a": NAMED, "later/b": {"id": ["2"], "name": ["Bo"]}}, "'Bo'"),
    "partitions": ({"zip=01/a": NAMED, "zip=02/a": {"id": ["2"], "name": ["Bo"]}}, "'02'"),
}


@pytest.mark.parametrize("form", FOLDERS)
def test_a_parquet_folder_is_read_as_on_one_machine(spark, tmp_path, form):
    files, expected = FOLDERS[form]
    for name, columns in files.items():
        pl.DataFrame(columns).write_parquet(tmp_path / f"{name}.parquet", mkdir=True)
    found = reading(loaded, spark, tmp_path)
    assert found == reading(read_table, tmp_path, label="records")
    assert expected in str(found)


def test_a_collected_timestamp_has_the_date_of_the_session(spark):
    with stated(spark, "spark.sql.session.timeZone", "Asia/Tokyo"):
        rows = on_driver(spark.sql("select timestamp'1980-01-02 00:00' as `born.on`, 7 as id"))
    assert read_table(rows, label="list").frame.to_dicts() == [{"born.on": "1980-01-02", "id": "7"}]


def test_rows_with_no_id_and_no_order_are_refused(spread, one):
    with pytest.raises(sameas.InputError, match="has no id column, and on Spark its rows have no order"):
        sameas.dedupe(spread(one.tables[0].drop("id")))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "word2vec"}, "word2vec does not run on Spark"),
        ({"settings": sameas.Settings(embedding=sameas.Embedding(candidates="tfidf"))}, "candidates does not run"),
        ({"threads": 2}, "threads would be ignored"),
        ({}, "absent.csv does not exist"),
    ],
)
def test_what_spark_cannot_do_is_refused(spark, options, message):
    with pytest.raises(sameas.InputError, match=message):
        sameas.dedupe("absent.csv", spark=spark, **options)


def test_the_command_says_when_java_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    done = command("dedupe", "records.csv", "--spark", "local[1]", "--out", tmp_path / "out")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Spark needs" in done.stderr


def test_a_lost_executor_changes_nothing(spark, one, tmp_path):
    """Also a CSV file with no ids, whose rows are numbered, and a column whose letters mean what the whole says."""
    rows = one.tables[0].drop("id").with_columns(pl.col("sex").replace({"F": "M", "M": "H"}))
    pl.concat([rows, rows[:50]]).write_csv(path := tmp_path / "records.csv")
    alone = sameas.dedupe(path)
    with an_executor_killed(spark, at_job=12):
        found = sameas.dedupe(path, model=alone.model, spark=spark)
    assert_same(found, alone)


def test_screening_gives_the_alerts_and_the_model_of_one_machine(spark, spread, tmp_path):
    customers, listed = two_tables(people(1500, seed=21), shared=200, seed=22).tables
    customers = customers.with_columns(pl.when(pl.int_range(pl.len()) > 2).then(pl.col("first_name", "last_name")))
    alone, found = sameas.screen(customers, listed), sameas.screen(spread(customers), spread(listed))
    assert alone.alerts.height > 100 and found.model.counts.equals(alone.model.counts)
    assert_frame_equal(collected(found.alerts), alone.alerts, check_row_order=False, check_dtypes=False)
    assert found.unscreened.count() == alone.unscreened.height == 3
    found.save(tmp_path / "out")
    assert pl.read_parquet(tmp_path / "out" / "alerts.parquet" / "*.parquet").height == alone.alerts.height

    sameas.load_result(tmp_path / "out").decide(*alone.alerts.row(0)[:2], "non-match", reason="seen")
    for rows in (spread(customers), customers):
        again = sameas.screen(rows, listed, since=tmp_path / "out").run["outcome"]
        assert (again["cleared"], again["alerts"], again["new"], again["gone"]) == (1, alone.alerts.height - 1, 0, 0)


def test_several_sources_get_the_entities_and_ids_of_one_machine(spread, tmp_path):
    sources = lay_out(customers(1000, 1))
    alone = sameas.resolve(sources, no_duplicates=["cards"])
    found = sameas.resolve({name: spread(rows) for name, rows in sources.items()}, no_duplicates=["cards"])
    assert_frame_equal(collected(found.entities), alone.entities, check_row_order=False)
    assert found.run["sources"] == [own | {"sha256": None} for own in alone.run["sources"]]
    found.save(tmp_path / "out")
    assert_frame_equal(
        pl.read_parquet(tmp_path / "out/entities.parquet/*.parquet"), alone.entities, check_row_order=False
    )
    assert_frame_equal(sameas.resolve(sources, model=tmp_path / "out").entities, alone.entities)
    with pytest.raises(sameas.InputError, match="written on Spark"):
        sameas.Entities(tmp_path / "out")
