"""The examples in the manual run, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from click.testing import CliRunner

import sameas
from sameas.cli.main import cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CANNOT_RUN = re.compile(
    r"--spark|^sameas review \S+\s*(#|$)| left.csv "
)  # they need a cluster, a reviewer or other data


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def run_command(line):
    words = shlex.split(line, comments=True)
    arguments, target = (words[1:-2], words[-1]) if ">" in words else (words[1:], None)
    done = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert done.exit_code == 0, f"{line}\n{done.output}"
    if target:
        Path(target).write_text(done.stdout, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    """A page's commands run from the first that names an example file. Spark's page runs with its own tests."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    started = False
    for line in (line for block in blocks(page, "sh") for line in block.splitlines()):
        started |= line.startswith("sameas ") and "examples/" in line
        if started and line.startswith("sameas ") and not CANNOT_RUN.search(line):
            run_command(line)
    names, sessions = {"sameas": sameas}, []
    for block in blocks(page, "python") if page.name != "spark.md" else ():
        if block.startswith(">>>"):
            sessions.append(block)
        elif "examples/" in block:
            exec(block, names)
    test = doctest.DocTestParser().get_doctest("\n".join(sessions), names, page.name, str(page), 0)
    with redirect_stdout(sys.stderr):
        assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_named_source_files_exist(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
    for source in re.findall(r"`((?:\w+/)+\w+\.(?:py|toml))`", text):
        assert (ROOT / source).exists() or (ROOT / "src" / "sameas" / source).exists(), source
