"""Which check a fit is put to."""

from sameas.adjust.clusters import adjust_by_clusters
from sameas.adjust.fit import Fit
from sameas.adjust.rivals import adjust_by_rivals
from sameas.adjust.silhouette import adjust_by_silhouette
from sameas.model.em import Parameters
from sameas.scoring.scorer import Scores


def adjust(fit: Fit, scores: Scores) -> Parameters:
    """The fit's own parameters if it passes. `scores` hold the labelled pairs and the candidates that are at hand."""
    if fit.records.one_text:
        return adjust_by_silhouette(fit, scores)
    scores = fit.keep(scores, scores.weights > fit.least)
    adjusted = adjust_by_rivals(fit, scores)
    if adjusted is None and not fit.records.linking:
        adjusted = adjust_by_clusters(fit, scores)
    return adjusted or fit.parameters
