"""An import path that released notebooks use."""

from fedbandits.analysis.comparisons import regret_ratios

__all__ = ["regret_ratios"]
