"""What importing the package and its command loads."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import sameas


def test_help_loads_only_the_commands_and_the_choices_that_they_show():
    code = "import sys, sameas.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in loaded if name.startswith("sameas.")} == {
        "cli",
        "errors",
        "resolve",  # its empty __init__.py
        "settings",
        "version",
    }
    assert not {"polars", "numpy", "numba", "tomllib", "concurrent.futures"} & set(loaded)


def test_every_public_name_is_listed_before_it_is_loaded():
    assert set(sameas.__all__) <= set(dir(sameas))


def test_help_shows_the_public_functions_without_the_extras():
    code = (
        "import sys, pydoc; sys.modules.update(pyspark=None, flask=None, pyarrow=None, pandas=None); import sameas; "
        "print(*(pydoc.render_doc(getattr(sameas, name)) for name in sameas.__all__ if name != '__version__'))"
    )
    assert "spark: " in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_polars_is_not_loaded_before_the_number_of_its_threads_is_set():
    code = "import sys, sameas; sameas.link, sameas.screen, sameas.sweep; assert 'polars' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


RACE = """
import time
import polars as pl
import numpy as np
from polars import _dependencies
from sameas.runtime.threads import each, using_threads

def slowly(name, load=_dependencies.import_module):
    time.sleep(0.2)
    return load(name)

_dependencies.import_module = slowly
with using_threads(4):
    each(lambda size: pl.Series(np.zeros(size)), range(4))
"""


def test_threads_that_first_hand_numpy_to_polars_together_do_not_crash():
    subprocess.run([sys.executable, "-c", RACE], check=True)


def test_eager_imports_form_no_cycle():
    """Two threads that entered a cycle at different modules would each see the other's half made."""
    root, needs = Path(sameas.__file__).parent, {}
    for path in root.rglob("*.py"):
        module = ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__")
        eager = [node for node in ast.walk(ast.parse(path.read_bytes())) if getattr(node, "is_lazy", True) == 0]
        names = [(getattr(node, "module", None), alias.name) for node in eager for alias in node.names]
        needs[module] = {(source or name, f"{source}.{name}") for source, name in names}
    graph = {module: {inner if inner in needs else outer for outer, inner in own} for module, own in needs.items()}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("sameas.runtime.threads") < order.index("sameas.jobs.linkage")
