"""Legal forms that no list has are learned from the names, and saved with the model."""

import polars as pl
import pytest
from companies import companies, names

import sameas
from sameas.names.learned_forms import learn_forms
from sameas.names.organisations import split_organisations

FORM = "Zamkova Lodna Druzhina"
ORDINARY = [one["name"] for one in companies(600, seed=2)]
STEMS = [
    f"{start}{end}" for start in ("Brim", "Korv", "Tavr", "Moz", "Quel") for end in ("ana", "esto", "ilux", "ompa")
]


def learned(more):
    return learn_forms(split_organisations(pl.Series([*ORDINARY, *more])))


@pytest.mark.parametrize("pattern", ["{} " + FORM, FORM + " {}"])
def test_a_phrase_that_names_do_without_is_a_form_at_either_end(pattern):
    assert learned([*map(pattern.format, STEMS), *STEMS[:4]]) == [FORM.lower()]


@pytest.mark.parametrize(
    "more",
    [
        [f"{stem} {FORM}" for stem in STEMS],
        [*(f"{stem} {FORM} Ltd" for stem in STEMS), *STEMS],
        [*(f"{stem} {FORM}" for stem in STEMS[:5]), *STEMS],
    ],
    ids=["never left out", "beside a listed form", "in few names"],
)
def test_other_phrases_stay_in_the_name(more):
    assert learned(more) == []


def test_a_saved_model_keeps_the_forms_for_tables_too_small_to_show_them(tmp_path):
    left = names([*ORDINARY[:400], *(f"{stem} {FORM}" for stem in STEMS)], "a")
    right = names([*ORDINARY[200:], *(f"{stem} ZLD" for stem in STEMS[:5])], "b")
    sameas.link(left, right).save(tmp_path / "fit")
    assert FORM.lower() not in (tmp_path / "fit" / "model.json").read_text()

    left, right = names([f"Ostrel {FORM}", f"Vandor {FORM}"], "a"), names(["Ostrel", f"Pellin {FORM}"], "b")
    result = sameas.link(left, right, model=tmp_path / "fit")
    assert result.links["left_id", "right_id"].rows() == [(left["id"][0], right["id"][0])]
    assert "same words" in str(result.explain(left["id"][0], right["id"][0]))


def test_organisations_keep_their_script_beside_a_legal_form():
    words = split_organisations(pl.Series(["华为有限公司", "华威有限公司", "Vorn@kov Ltd"]))["words"].to_list()
    assert words == ["hua~2华 wei~2为", "hua~2华 wei~2威", "vornakov"]
