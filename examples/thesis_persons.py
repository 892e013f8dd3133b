"""Repeat the comparison on natural persons in Tables 5.6 to 5.8 of Segercrantz (2023), and add the default model.

    python examples/thesis_persons.py FOLDER

FOLDER holds left.csv and right.csv, with the columns id, name, date_of_birth and country, and truth.csv, with left_id
and right_id.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import sameas
from sameas import Condition, Embedding, Explicit, Settings

TABLE_5_6 = Embedding(vector_length=5_000_000, distance_threshold=1, similarity_threshold=0.8)
SECTION_4_4 = Explicit(match_rules=[["name.given", "name.family", Condition(on="date_of_birth", by="month")]])
APPENDIX_C = sameas.load_settings(Path(__file__).with_name("thesis_appendix_c.toml"))
GUESSED_M = {  # round guesses, to show what the same levels can do where EM drifts
    "first_name": (0.85, 0.05, 0.1),
    "last_name": (0.85, 0.1, 0.05),
    "middle_names": (0.8, 0.05, 0.05, 0.1),
    "born": (0.1, 0.6, 0.25, 0.05),
    "country": (0.95, 0.05),
}
GUESSED = {name: replace(one, m=GUESSED_M[name]) for name, one in APPENDIX_C.explicit.comparisons.items()}
UNTRAINED = replace(APPENDIX_C.explicit, comparisons=GUESSED, training=(), iterations=None)
METHODS = {
    "embedding": Settings(method="tfidf", embedding=TABLE_5_6),
    "appendix C": APPENDIX_C,
    "C, m fixed": replace(APPENDIX_C, explicit=UNTRAINED),
    "default": Settings(),
}


def main(folder: Path) -> None:
    """The thesis had no true pairs, and took a rule's output for the truth. Each method is judged against both."""
    tables = folder / "left.csv", folder / "right.csv"
    truths = folder / "truth.csv", sameas.link(*tables, settings=Settings(explicit=SECTION_4_4)).links
    print(f"{'':30}{'against truth.csv':>30}{'against the rule of 4.4':>30}")
    print(f"{'':12}{'seconds':>9}{'matches':>9}" + f"{'precision':>12}{'recall':>9}{'F1':>9}" * 2)
    for name, settings in METHODS.items():
        started = time.perf_counter()
        result = sameas.link(*tables, settings=settings)
        row = f"{name:12}{time.perf_counter() - started:9.1f}{result.run['outcome']['matches']:9}"
        for truth in truths:
            found = sameas.metrics.pair_metrics(result.links, truth, dedupe=False)
            row += f"{found.precision:12.3f}{found.recall:9.3f}{found.f1:9.3f}"
        print(row)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
