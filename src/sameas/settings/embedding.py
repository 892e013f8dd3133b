"""Settings of the embedding pipeline. The defaults are the best that Segercrantz (2023) found, where it names any."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from sameas.settings.checks import check_choice, check_number, check_type, check_whole, refuse

Method = Literal["tfidf", "word2vec"]
Comparator = Literal["jaro_winkler", "jaro", "edit_similarity", "bigram", "trigram"]

# Legal forms met in Finnish registers, with "ja" (and) and "P&C" (property and casualty).
STOP_WORDS = ("ab", "abp", "as", "a/s", "inc", "ja", "ky", "llc", "ltd", "oy", "oyj", "p&c", "plc", "ry", "sr", "tmi")
VECTOR_LENGTHS = {"tfidf": 5_000_000, "word2vec": 7}
LONGEST_VECTORS = {"tfidf": 1 << 62, "word2vec": 1000}  # a dense vector is stored in full for every name
MOST_TABLES = 256  # each costs four bytes a name
MOST_SEED = (1 << 32) - 1
TRIALS, MOST_TRIALS = 100, 100_000  # of each method in a sweep; a hundred are enough to show the trends
_BUCKET_LENGTHS, _FARTHEST = (0.001, 1_000_000), 1_000_000  # far beyond any use; they keep the arithmetic finite


@dataclass(frozen=True, kw_only=True)
class Embedding:
    """How entity strings are made, embedded, blocked and compared."""

    vector_length: int | None = None  # None: the method's own, from VECTOR_LENGTHS
    bucket_length: float = 4.0  # with 8 tables, this keeps 99% of the pairs at a distance of 3
    hash_tables: int = 8
    use_address: bool = False
    use_city: bool = False
    use_country: bool = False
    similarity_threshold: float = 0.8
    distance_threshold: float = 0.0
    columns: Sequence[str] | None = None  # of the entity string; None: those that hold the name
    stop_words: Sequence[str] = STOP_WORDS
    comparator: Comparator = "jaro_winkler"
    seed: int = 0
    sub_words: bool = False  # Word2Vec also learns the runs of letters within words
    candidates: Method | None = None  # the probabilistic model also scores the pairs that this method finds

    def __post_init__(self) -> None:
        if self.vector_length is not None:
            check_whole("vector_length", self.vector_length, 1, max(LONGEST_VECTORS.values()))
        check_number("bucket_length", self.bucket_length, *_BUCKET_LENGTHS)
        check_whole("hash_tables", self.hash_tables, 1, MOST_TABLES)
        check_number("similarity_threshold", self.similarity_threshold, 0, 1)
        check_number("distance_threshold", self.distance_threshold, 0, _FARTHEST)
        check_whole("seed", self.seed, 0, MOST_SEED)
        check_choice("comparator", self.comparator, get_args(Comparator))
        for name in ("use_address", "use_city", "use_country", "sub_words"):
            check_type(name, getattr(self, name), bool, "true or false", optional=False)
        object.__setattr__(self, "stop_words", _texts("stop_words", self.stop_words))
        if self.columns is not None:
            object.__setattr__(self, "columns", _texts("columns", self.columns))
            if not self.columns:
                raise refuse("columns", [], "at least one column", "Name one, or leave the setting out.")
        if self.candidates is not None:
            check_choice("candidates", self.candidates, get_args(Method))
            self.check_for(self.candidates)

    def length_for(self, method: Method) -> int:
        return self.vector_length or VECTOR_LENGTHS[method]

    def check_for(self, method: Method) -> None:
        """Refuse what this method cannot do."""
        if self.sub_words and method != "word2vec":
            raise refuse("sub_words", True, f"false for {method}", "Leave it out, or use word2vec.")
        if self.length_for(method) > LONGEST_VECTORS[method]:
            allowed = f"at most {LONGEST_VECTORS[method]:,} for {method}"
            raise refuse("vector_length", self.vector_length, allowed, "Lower it, or leave it out.")


def _texts(setting: str, given: object) -> tuple[str, ...]:
    if not isinstance(given, list | tuple) or not all(isinstance(text, str) for text in given):
        raise refuse(setting, given, 'a list of texts, such as ["a", "b"]', "Correct it, or leave it out.")
    return tuple(given)
