"""Odd accounts and arguments get a message, and no traceback."""

import polars as pl
import pytest

import sameas
from sameas.labels.store import Decision, read_history, record_decisions, reviewer_name


def test_an_account_with_no_name_is_asked_for_one(monkeypatch):
    def nameless():
        raise KeyError("getpwuid(): uid not found: 1234")

    monkeypatch.setattr("getpass.getuser", nameless)
    with pytest.raises(sameas.InputError, match="--reviewer"):
        reviewer_name(None)
    assert reviewer_name(" ada ") == "ada"


def test_a_reason_typed_in_another_encoding_is_refused_and_earlier_decisions_stay(tmp_path):
    store, sound = tmp_path / "decisions.sqlite", Decision("link", "a", "b", "match", "", "seen")
    record_decisions(store, [sound], "ada")
    with pytest.raises(sameas.InputError, match="cannot be written"):
        record_decisions(store, [sound, sound._replace(reason="\udce4")], "ada")
    assert read_history(store).height == 1


def test_since_must_be_a_screening():
    rows = pl.DataFrame({"id": ["1"], "name": ["Ada Quill"]})
    with pytest.raises(sameas.InputError, match="since is a DataFrame"):
        sameas.screen(rows, rows, since=rows)
