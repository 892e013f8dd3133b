"""From one run of `resolve` to the next: entities as in a full run, ids that last, and decisions that carry over."""

import zlib
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest
from population import mistype
from reviewing import answer
from sources import NAMES, customers, groups, lay_out

import sameas
from sameas.entities.ids import ADDED, EDITED, History, first_numbers, follow_numbers
from sameas.labels.store import STORE_FILE, read_history


@pytest.fixture(scope="module")
def rows():
    return customers(400, 5)


@pytest.fixture(scope="module")
def first(rows):
    return sameas.resolve(lay_out(rows))


@pytest.fixture
def monday(first, tmp_path):
    first.save(tmp_path / "monday")
    return tmp_path / "monday"


def upset(rows: list[dict], spare: list[dict], random: Random, night: int) -> list[dict]:
    """The rows after some additions, edits and deletions, with exact copies and records that bridge two people."""
    rows = list(rows)
    for step in range(random.randint(1, 40)):
        at, other, new = random.randrange(len(rows)), random.choice(rows), f"{night}-{step}"
        row = rows[at]
        match random.choice(["add", "copy", "bridge", "mistype", "move", "blank", "replace", "delete", "delete"]):
            case "add":
                rows.append(spare.pop())
            case "copy":
                rows.append(row | {"id": new, "source": random.choice([row["source"], *NAMES])})
            case "bridge":
                rows.append(row | {"id": new} | {key: other[key] for key in ("street", "postcode", "phone", "email")})
            case "mistype":
                rows[at] = row | {"last_name": mistype(row["last_name"], random)}
            case "move":
                rows[at] = row | {key: other[key] for key in ("street", "postcode", "town")}
            case "blank":
                rows[at] = row | dict.fromkeys(random.sample(["first_name", "dob", "street", "phone", "email"], 4))
            case "replace":
                rows[at] = other | {"id": row["id"], "source": row["source"]}
            case _:
                del rows[at]
    return rows


@pytest.mark.parametrize("seed", range(2))
def test_any_sequence_of_changes_gives_the_entities_of_a_full_run_with_the_same_model(seed, tmp_path):
    random, every = Random(seed), customers(500, 10 + seed).sample(fraction=1, shuffle=True, seed=seed)
    rows, spare = every[150:].to_dicts(), every[:150].to_dicts()
    result = sameas.resolve(lay_out(every[150:]), no_duplicates=["crm"] * (seed % 2))
    model, ended = result.model, set()
    for night in range(3):
        result.save(tmp_path)
        before, rows = groups(result.entities), upset(rows, spare, random, night)
        sources = lay_out(pl.DataFrame(rows, every.schema))
        result, full = sameas.resolve(sources, since=tmp_path), sameas.resolve(sources, model=model)
        after = groups(result.entities)
        assert after.keys() == groups(full.entities).keys()
        assert result.run["since"]["rows_resolved"] < len(rows) / 2
        assert result.links.filter(decision="match")[:, :2].equals(full.links.filter(decision="match")[:, :2])

        differing = {name for _, name in before.items() ^ after.items()}
        assert differing <= set(result.changes["entity_id"])
        assert not ended & set(after.values())
        ended |= set(before.values()) - set(after.values())
        assert set(result.retired["entity_id"]) == ended
        assert set(result.retired["merged_into"].drop_nulls()) <= set(after.values())


@pytest.mark.parametrize("seed", range(30))
def test_ids_go_to_the_largest_part_and_the_oldest_survives(seed):
    random = np.random.default_rng(seed)
    earlier = first_numbers(np.unique(random.integers(0, 8, 20), return_inverse=True)[1].astype(np.int32))
    before = np.append(random.permutation(20)[:15], [-1] * 4).astype(np.int32)
    causes = np.where(before < 0, ADDED, EDITED * (random.random(19) < 0.2)).astype(np.uint8)
    now = np.unique(random.integers(0, 8, 19), return_inverse=True)[1].astype(np.int32)
    ids = pl.Series([f"s:{at}" if at >= 0 else f"s:new{row}" for row, at in enumerate(before)])
    numbers, changes = follow_numbers(
        now, ids, History(earlier, pl.Series([f"s:{at}" for at in range(20)]), before, causes)
    )

    heirs = {}
    for old in set(earlier.of_rows[before[:15]]):
        own = [row for row in range(15) if earlier.of_rows[before[row]] == old]
        sizes, edits = Counter(now[own]), Counter(now[row] for row in own if causes[row])
        heirs[old] = min(sizes, key=lambda group: (-sizes[group], edits[group], group))
    fresh = iter(range(earlier.issued + 1, 99))
    expected = [
        min((old for old in heirs if heirs[old] == group), default=0) or next(fresh) for group in range(now.max() + 1)
    ]
    assert numbers.of_rows.tolist() == [expected[group] for group in now]
    retired = {old: expected[heirs[old]] if old in heirs else None for old in set(earlier.of_rows) - set(expected)}
    assert dict(numbers.retired.rows()) == retired
    listed = changes.filter(pl.col("change").is_in(["merged", "gone"])).select("entity_id", "other_entity_id")
    assert set(listed.rows()) == {(f"E{old}", heir and f"E{heir}") for old, heir in retired.items()}


def test_changes_say_what_happened_and_why(rows, tmp_path):
    def person(source, id_, name, **values):
        return (
            dict.fromkeys(rows.columns)
            | {"source": source, "id": id_, "first_name": name, "last_name": "Quillfeather"}
            | values
        )

    def night(*added):
        sources = lay_out(pl.concat([rows, pl.DataFrame(added, rows.schema)]))
        result = sameas.resolve(sources, since=tmp_path if any(tmp_path.iterdir()) else None)
        result.save(tmp_path)
        return result, dict(
            result.entities.filter(pl.col("id").str.contains("^[a-z]$")).select("id", "entity_id").rows()
        )

    ada = {"dob": "1975-03-12", "street": "9 Zither Way", "postcode": "99123", "town": "Xanadu"}
    a, b = person("crm", "a", "Adaline", **ada), person("loans", "b", "Adaline", **ada)
    stranger = person("cards", "c", "Ozymandias", last_name="Vex", dob="1931-11-30")
    _, ids = night(a, b)
    result, later = night(a, b, stranger)
    assert result.changes.rows() == [(later["c"], "new", None, "cards", "c", "added")]
    result, _ = night(a, b, person("cards", "c", "Adaline", **ada))
    assert result.changes.rows() == [
        (ids["a"], "changed", None, "cards", "c", "edited"),
        (later["c"], "merged", ids["a"], "cards", "c", "edited"),
    ]
    assert sameas.Entities(tmp_path).current(later["c"]) == ids["a"]
    result, last = night(a, b, stranger)
    assert last["c"] not in (later["c"], ids["a"])
    assert result.changes.rows() == [
        (ids["a"], "split", last["c"], "cards", "c", "edited"),
        (last["c"], "new", None, "cards", "c", "edited"),
    ]
    result, _ = night(stranger)
    assert result.changes.rows() == [
        (ids["a"], "gone", None, *record, "deleted") for record in (("crm", "a"), ("loans", "b"))
    ]
    assert sameas.Entities(tmp_path).current(later["c"]) is None


def test_a_source_that_is_not_given_carries_over_and_an_uncompared_column_is_no_change(rows, first, monday):
    result = sameas.resolve({"crm": lay_out(rows)["crm"].with_columns(balance=pl.lit("7")).reverse()}, since=monday)
    assert groups(result.entities) == groups(first.entities)
    assert result.links.equals(first.links)
    assert result.changes.is_empty()
    assert result.run["since"]["rows_resolved"] == 0
    assert sameas.join(result)["balance"].count() == rows.filter(source="crm").height


def test_a_deleted_record_leaves_none_of_its_values(rows, monday, tmp_path):
    crm = lay_out(rows)["crm"]
    secret = {"id": "x", "first_name": "Zebulonia", "last_name": "Quillfeather", "email": "zq@secret.example"}
    sameas.resolve({"crm": pl.concat([crm, pl.DataFrame([secret])], how="diagonal")}, since=monday).save(
        tmp_path / "with"
    )
    sameas.resolve({"crm": crm}, since=tmp_path / "with").save(tmp_path / "without")

    def contents(folder: Path) -> str:
        files = (
            pl.read_parquet(one).write_ndjson() if one.suffix == ".parquet" else one.read_text("latin-1")
            for one in folder.iterdir()
        )
        return "".join(files).lower()

    assert "quillfeather" in contents(tmp_path / "with")
    assert not any(word in contents(tmp_path / "without") for word in ("zebulonia", "quillfeather", "secret.example"))
    keys = [np.unique(np.load(tmp_path / day / "store_index.npy") >> 28) for day in ("monday", "with", "without")]
    assert len(keys[1]) > len(keys[0])
    assert np.array_equal(keys[2], keys[0])


def test_the_index_is_made_of_a_hash_that_never_changes(tmp_path):
    sameas.resolve(
        {"a": pl.DataFrame({"name": ["Ada Lind", "Bo Tran"], "email": ["ada@lind.example", "b@t.example"]})}
    ).save(tmp_path)
    word, mask = 0xCBF29CE484222325, 2**64 - 1
    for letter in "ada@lind.example":  # FNV-1a, and then SplitMix64
        word = (word ^ ord(letter)) * 0x100000001B3 & mask
    word = word + (zlib.crc32(b"email 0") << 32) + 0x9E3779B97F4A7C15 & mask
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        word = (word ^ word >> shift) * factor & mask
    assert word >> 28 << 28 in np.load(tmp_path / "store_index.npy").tolist()


def test_decisions_carry_over_until_a_compared_value_changes(rows, first, monday, tmp_path):
    owner = {record: name for members, name in groups(first.entities).items() for record in members}
    a, b = next(pair[:2] for pair in first.links.filter(decision="review").rows() if owner[pair[0]] != owner[pair[1]])
    answer(monday, [(a, b, "match")])

    def together(result):
        return any({a, b} <= members for members in groups(result.entities))

    assert sameas.merge(monday).height == len(groups(first.entities)) - 1
    noted = {name: own.with_columns(exported=pl.lit("Tuesday")) for name, own in lay_out(rows).items()}
    (tuesday := sameas.resolve(noted, since=monday)).save(tmp_path / "tuesday")
    assert together(tuesday)
    assert set(tuesday.changes["cause"]) == {"decided"}
    assert read_history(tmp_path / "tuesday" / STORE_FILE)["reviewer"].to_list() == ["ann", "ann"]
    assert sameas.export_review(tmp_path / "tuesday", tmp_path / "open.xlsx") == tuesday.run["outcome"]["review"]
    refitted = sameas.resolve(lay_out(rows), since=tmp_path / "tuesday", refit=True)
    assert together(refitted)
    assert refitted.changes.is_empty()

    own = pl.col("source") + ":" + pl.col("id") == a
    edited = rows.with_columns(
        pl.when(own).then(pl.lit(new)).otherwise(name).alias(name)
        for name, new in (("first_name", "Ozymandias"), ("dob", "1901-02-03"))
    )
    wednesday = sameas.resolve(lay_out(edited), since=tmp_path / "tuesday")
    assert not together(wednesday)
    assert "lapsed" in wednesday.run["warnings"][0]


def test_labels_carry_over_and_can_be_turned_round(rows, first, monday):
    a, b = sorted(next(members for members in groups(first.entities) if len(members) == 2 and min(members) > "cards;"))
    for label, entities in (("non-match", 2), (None, 2), ("match", 1)):
        labels = label and pl.DataFrame({"left_id": [b], "right_id": [a], "label": [label]})
        (result := sameas.resolve({}, since=monday, labels=labels)).save(monday)
        assert sum(bool({a, b} & members) for members in groups(result.entities)) == entities


def test_a_refit_takes_a_new_source_and_keeps_the_ids(rows, tmp_path):
    sources = lay_out(rows)
    (earlier := sameas.resolve({name: sources[name] for name in ("crm", "loans")})).save(tmp_path)
    later = sameas.resolve({"cards": sources["cards"]}, since=tmp_path, refit=True)
    both = earlier.entities.join(later.entities, ["source", "id"])
    assert both.height == earlier.entities.height
    assert (both["entity_id"] == both["entity_id_right"]).mean() > 0.97
    assert later.run["since"]["records"] == {"added": sources["cards"].height, "edited": 0, "deleted": 0}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda crm: crm.clear(),
        lambda crm: crm.with_columns(dob=pl.lit(None, pl.String)),
        lambda crm: crm[1:].with_columns(id=crm["id"][:-1]),
    ],
    ids=["empty", "blank column", "numbered afresh"],
)
def test_a_source_that_has_shrunk_is_refused_unless_that_is_meant(rows, monday, spoil):
    sources = {"crm": spoil(lay_out(rows)["crm"])}
    with pytest.raises(sameas.InputError, match=r"The source crm has .*--allow-shrinkage"):
        sameas.resolve(sources, since=monday)
    assert "The user allowed that" in sameas.resolve(sources, since=monday, allow_shrinkage=True).report()


def test_so_is_one_that_is_cut_short_or_has_other_ids(rows, monday):
    crm = lay_out(rows)["crm"]
    for spoiled in (crm[:100], crm.with_columns(id="0" + pl.col("id"))):
        with pytest.raises(sameas.InputError, match=r"The source crm has .* records that it had"):
            sameas.resolve({"crm": spoiled}, since=monday)


def test_a_source_in_which_every_row_is_edited_has_not_shrunk(rows, monday):
    crm = lay_out(rows)["crm"].with_columns(pl.col("last_name").str.to_uppercase())
    assert sameas.resolve({"crm": crm}, since=monday).run["since"]["records"]["edited"] > 0.8 * crm.height


def test_dates_in_another_order_are_refused_until_a_refit(rows, monday):
    cards = lay_out(rows)["cards"].with_columns(pl.col("birth_date").str.replace(r"(\d+)/(\d+)", "$2/$1"))
    with pytest.raises(sameas.InputError, match="'birth_date' that the model cannot read as dates"):
        sameas.resolve({"cards": cards}, since=monday)
    refitted = sameas.resolve({"cards": cards}, since=monday, refit=True)
    assert refitted.run["sources"][0]["columns"]["birth_date"]["date_order"] == "day-first"


def test_rows_with_no_id_may_only_be_added_to(rows, tmp_path):
    sources = {name: own.drop("id") for name, own in lay_out(rows).items()}
    sameas.resolve(sources | {"crm": sources["crm"][:-5]}).save(tmp_path)
    assert sameas.resolve(sources, since=tmp_path).run["since"]["records"]["added"] == 5
    with pytest.raises(sameas.InputError, match="'crm' has no id column"):
        sameas.resolve({"crm": sources["crm"][1:]}, since=tmp_path)


def test_a_run_from_scratch_does_not_replace_ids_with_a_history(first, monday):
    sameas.resolve({}, since=monday).save(monday)
    with pytest.raises(sameas.InputError, match="kept through 2 runs"):
        first.save(monday)
    with pytest.raises(sameas.InputError, match="kept through 2 runs"):
        sameas.dedupe(pl.DataFrame({"name": ["Ada Lind", "Bo Tran"], "dob": ["1975-03-12", "1990-07-01"]})).save(monday)
    assert sameas.Entities(monday).current("E1") == "E1"


def test_a_run_that_dies_while_writing_leaves_the_folder_whole(rows, monday, monkeypatch):
    before = {file.name: file.read_bytes() for file in monday.iterdir()}
    result = sameas.resolve(lay_out(rows[5:]), since=monday)

    def die(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "save", die)
    with pytest.raises(KeyboardInterrupt):
        result.save(monday)
    assert {file.name: file.read_bytes() for file in monday.iterdir()} == before
