"""The `sameas` command: a thin layer over the functions of the same names."""

import gc
import logging
import os
import sys

import click

from sameas.cli.entities import diff, lookup, resolve
from sameas.cli.evaluate import evaluate
from sameas.cli.explain import explain
from sameas.cli.linkage import dedupe, inspect, link, sweep
from sameas.cli.review import finalise, join, merge, review
from sameas.cli.screening import clear, screen, selftest
from sameas.errors import InputError
from sameas.version import __version__
lazy from sameas.runtime.memory import share_one_heap


@click.group(
    commands=[
        link,
        dedupe,
        resolve,
        lookup,
        diff,
        screen,
        inspect,
        explain,
        evaluate,
        review,
        finalise,
        join,
        merge,
        clear,
        selftest,
        sweep,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="sameas")
def cli() -> None:
    """Find the records that describe the same person when there is no shared key."""
    share_one_heap()


def main() -> None:
    """Exit with 0 for success, and with 2 and one message for bad input or usage."""
    gc.disable()  # the work is in a few large arrays, and collecting only slows the imports
    sys.setswitchinterval(2e-4)  # or a thread between two short kernels waits 5 ms for one that runs Python
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that kernels need
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.getLogger("sameas").addHandler(logging.StreamHandler(sys.stdout))
    try:
        cli()
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except SystemExit as done:
        if done.code:
            raise
    # Everything is written. Taking down Numba and the tables object by object would only keep the user waiting.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
