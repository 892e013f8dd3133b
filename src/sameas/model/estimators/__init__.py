"""Estimators of m and u from counts of agreement patterns."""

from sameas.model.estimators.estimate import Estimate
from sameas.model.estimators.latent import from_labels, three_class_em, two_class_em
from sameas.model.estimators.moments import closed_form

__all__ = ["Estimate", "closed_form", "from_labels", "three_class_em", "two_class_em"]
