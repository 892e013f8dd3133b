"""The cases of a saved result. A review set opens without the engine."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from sameas.files.tables import Source
from sameas.result.review_set import LEGEND_FILE, load_review_set
from sameas.review.cases import Cases, saved_run
from sameas.review.catalogue import Catalogue
from sameas.review.linked_cases import LinkedCases
lazy from sameas.result.loading import load_linkage, review_set_of_links
lazy from sameas.review.alert_cases import AlertCases


def open_cases(folder: Path, inputs: Source | Sequence[Source] | None = None, encoding: str | None = None) -> Cases:
    """`inputs` and `encoding` are as in `load_result`."""
    run = saved_run(folder)
    if run["job"] == "screen":
        return AlertCases(folder, run)
    load = cache(lambda: load_linkage(folder, inputs, encoding))
    review_set = load_review_set(folder) if LEGEND_FILE in run["files"] else review_set_of_links(load())
    return LinkedCases(folder, run, review_set, Catalogue(folder, run, review_set, load))
