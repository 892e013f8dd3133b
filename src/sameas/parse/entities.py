"""HTML character references, which scraped and exported text is full of."""

from html import unescape

import polars as pl

from sameas.parse.masking import rewrite_where

_ENTITY = "&(?:#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6}|[A-Za-z][A-Za-z0-9]{1,9});"


def decode_entities(values: pl.Series) -> pl.Series:
    """The values with each reference replaced by its character, also where the text was escaped twice.

    >>> decode_entities(pl.Series(["M&#252;ller &amp; Co", "Caf&amp;eacute;", "R&D; AT&T"])).to_list()
    ['Müller & Co', 'Café', 'R&D; AT&T']
    """
    return rewrite_where(values, values.str.contains(";", literal=True), lambda some: _decode(_decode(some)))


def _decode(values: pl.Series) -> pl.Series:
    entities = values.str.extract_all(_ENTITY).explode(empty_as_null=False).unique().to_list()
    return values.str.replace_many(entities, list(map(_character, entities))) if entities else values


def _character(entity: str) -> str:
    """Names in capitals are those of text that was upper-cased after it was escaped."""
    for spelling in (entity, entity.lower()):
        if not (character := unescape(spelling)).endswith(";"):
            return character
    return entity
