"""What importing the package and its command loads."""

import subprocess
import sys

import sameas


def test_help_loads_only_the_commands_and_the_choices_that_they_show():
    code = "import sys, sameas.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in loaded if name.startswith("sameas.")} == {
        "cli",
        "errors",
        "settings",
        "version",
    }
    assert not {"polars", "numpy", "numba", "tomllib", "concurrent.futures"} & set(loaded)


def test_every_public_name_is_listed_before_it_is_loaded():
    assert set(sameas.__all__) <= set(dir(sameas))
