"""Compiled kernels are reused, but never after a step that they call has changed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import sameas

STEP = "from sameas.runtime.kernel import step\n\n@step\ndef answer():\n    return {}\n"
KERNEL = """from sameas.probe_step import answer
from sameas.runtime.kernel import kernel

@kernel
def ask():
    return answer()
"""


def test_a_changed_step_in_another_file_is_compiled_again(tmp_path):
    package = tmp_path / "sameas"
    shutil.copytree(Path(sameas.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "probe.py").write_text(KERNEL)

    def run(answer):
        (package / "probe_step.py").write_text(STEP.format(answer))
        call = [sys.executable, "-B", "-c", "from sameas.probe import ask; print(ask())"]
        done = subprocess.run(call, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True)
        return done.stdout.strip(), "Compiling" in done.stderr

    assert [run(1), run(1), run(2)] == [("1", True), ("1", False), ("2", True)]
