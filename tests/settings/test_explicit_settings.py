"""The settings of explicit models: their TOML form, and what is refused before any table is read."""

import tomllib
from pathlib import Path

import pytest

import sameas
from sameas.settings.toml import dump_settings, settings_from_dict

EXAMPLE = Path(__file__).parents[2] / "examples" / "thesis_appendix_c.toml"
MODEL = "[explicit.comparisons.name]\n"
RULES = '[explicit]\nmatch_rules = [["name"]]\n'


def test_settings_survive_being_written():
    settings = sameas.load_settings(EXAMPLE)
    assert settings_from_dict(tomllib.loads(dump_settings(settings))) == settings


def test_a_frequency_table_lies_beside_the_settings_file(tmp_path):
    (tmp_path / "stated.toml").write_text(MODEL + 'frequency_table = "names.csv"')
    comparison = sameas.load_settings(tmp_path / "stated.toml").explicit.comparisons["name"]
    assert comparison.frequency_table == str(tmp_path / "names.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[explicit]", "neither comparisons nor match_rules"),
        ('[explicit]\nmatch_rules = ["name"]', "each a list of conditions"),
        ('[explicit]\nmatch_rules = [[{ on = "name", by = "jaro", at_least = 0.9 }]]', "at least one key"),
        ('[explicit]\nmatch_rules = [[{ by = "soundex" }]]', "`on` in match_rules"),
        (MODEL + 'levels = ["soundx"]', "Did you mean 'soundex'"),
        (MODEL + 'levels = ["jaro"]', "at_least is None"),
        (MODEL + 'levels = [{ by = "soundex", length = 2 }]', "left out for soundex"),
        (MODEL + 'levels = [{ by = "jaro", at_least = 0.8 }, { by = "jaro", at_least = 0.9 }]', "never be reached"),
        (MODEL + 'levels = ["soundex"]\nfrequency = true', "exact for frequency weights"),
        (MODEL + 'levels = ["exact", "soundex"]\nm = [0.9, 0.1]', "3 probabilities"),
        (MODEL + "m = 0.9\nstart_m = 0.8", "left out when m is fixed"),
        ("[explicit]\nprior_recall = 0.8\n" + MODEL, "go together"),
        ('[explicit]\nu_from = "training"\n' + MODEL, "no training rules"),
        (MODEL + "start_u = 0.1", "start_u would be ignored"),
        (MODEL + "household = true", "household would be ignored"),
        (MODEL + "start_housemates = 0.5", "start_housemates would be ignored"),
        ('[explicit]\nu_from = "blocking"\nseed = 1\n' + MODEL, "seed would be ignored"),
        ('[explicit]\nu_from = "blocking"\ntraining = [["town"]]\n' + MODEL, "training would be ignored"),
        ('cardinality = "one-to-one"\n[explicit]\npairwise = true\n' + MODEL, "cardinality would be ignored"),
        ('method = "tfidf"\n' + MODEL, "method would be ignored"),
        ("[explicit]\nhold_prior = true\n" + MODEL, "hold_prior would be ignored"),
        ("[explicit]\niterations = 9\nprior = 0.1\n" + MODEL + "m = 0.9", "iterations would be ignored"),
        (RULES + "prior = 0.1", "prior would be ignored"),
        (RULES + MODEL, "comparisons would be ignored"),
        ("false_match_rate = 0.01\n" + RULES, "false_match_rate would be ignored"),
    ],
)
def test_what_is_wrong_or_would_be_ignored_is_refused(text, message, tmp_path):
    (tmp_path / "stated.toml").write_text(text)
    with pytest.raises(sameas.InputError, match=message):
        sameas.link(tmp_path / "absent.csv", tmp_path / "absent.csv", settings=tmp_path / "stated.toml")


def test_every_public_name_can_be_reached():
    assert [name for name in sameas.__all__ if not hasattr(sameas, name)] == []
