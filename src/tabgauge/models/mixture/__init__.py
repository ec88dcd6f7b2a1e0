"""The `mixture` model: every ingredient counts, and rare ones borrow from their kind."""

from tabgauge.models.mixture.learner import Mixture

__all__ = ["Mixture"]
