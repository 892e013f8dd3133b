"""Settings are checked at the door and survive a trip through TOML."""

import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.errors import InputError
from sameas.settings.options import Column, Settings, TableSettings
from sameas.settings.toml import dump_settings, load_settings, settings_from_dict, settings_to_dict

FULL = Settings(
    id="key",
    columns={"Notes": "ignore", "e-mail": Column()},
    left=TableSettings(columns={"born": Column(role="date", field="birth", date_order="month-first", separator="")}),
    right=TableSettings(id="", several_rows_per_id=False, columns={"age": Column(as_of=2020)}),
    cardinality="many-to-one",
    match_probability=0.99,
    review_probability=1e-5,
)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"cardinalty": "auto"}, "'cardinalty' in the settings is not a setting.*Did you mean 'cardinality'"),
        ({"left": {"cardinality": "auto"}}, "'cardinality' in left is not a setting"),
        ({"columns": {"a b": {"rol": "date"}}}, """'rol' in columns."a b" is not.*Did you mean 'role'"""),
        ({"cardinality": "one_to_one"}, "must be one of auto, .*Did you mean 'one-to-one'"),
        ({"columns": {"x": "famly_name"}}, "column 'x' is 'famly_name'.*Did you mean 'family_name'"),
        ({"columns": {"x": 3}}, "column 'x' is 3"),
        ({"columns": ["x"]}, "must be a table of columns"),
        ({"left": "a.csv"}, "left is 'a.csv', but must be a table"),
        ({"right": {"columns": {"x": {"date_order": "dmy"}}}}, "in right.columns.x, date_order is 'dmy'"),
        ({"columns": {"x": {"role": "phone", "date_order": "day-first"}}}, "must be 'date' when date_order is set"),
        ({"columns": {"x": {"as_of": 20}}}, "as_of is 20, but must be a number from 1000"),
        ({"columns": {"x": {"as_of": "2020"}}}, "must be a year"),
        ({"columns": {"x": {"field": " "}}}, "field is ' '"),
        ({"id": 1}, "id is 1"),
        ({"several_rows_per_id": "yes"}, "must be true or false"),
        ({"match_probability": 90}, "must be a number from 0 to 1"),
        ({"match_probability": True}, "must be a number"),
        ({"match_probability": float("nan")}, "must be a number"),
        ({"review_probability": 0}, "above 0"),
        ({"review_probability": 0.95}, "at most match_probability"),
    ],
)
def test_refusals_say_what_is_allowed(data, message):
    with pytest.raises(InputError, match=message):
        settings_from_dict(data)


def test_objects_are_checked_too():
    with pytest.raises(InputError, match="Did you mean 'email'"):
        Column(role="e-mail")


def test_dictionaries_round_trip():
    assert settings_from_dict(settings_to_dict(FULL)) == FULL


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_round_trip(tmp_path, encoding):
    path = tmp_path / "settings.toml"
    path.write_text(dump_settings(FULL), encoding=encoding)
    assert load_settings(path) == FULL


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text() | st.sampled_from(["columns", "a.b", '"', "\\", "\x7f", "#"]), st.text())
def test_any_column_name_and_comment_can_be_written(name, comment):
    original = Settings(left=TableSettings(columns={name: Column(separator=comment)}), columns={name: "text"})
    text = dump_settings(original, {(): comment, ("columns", name): comment})
    assert settings_from_dict(tomllib.loads(text)) == original


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "cannot read"), (b"id = ", "not valid TOML"), (b'id = "\xe4"', "not UTF-8"), (b"id = 1", "id is 1")],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    path = tmp_path / "mine.toml"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=message) as caught:
        load_settings(path)
    assert "mine.toml" in str(caught.value)


def test_settings_import_no_table_library():
    code = "import sys, sameas.settings.toml; print(sorted({'polars', 'numpy', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
