"""The search for new recipes that reach a goal."""

from tabgauge.analysis.design.goals import Aim, Goal
from tabgauge.analysis.design.rules import Rules
from tabgauge.analysis.design.search import search
from tabgauge.analysis.design.space import Space

__all__ = ["Aim", "Goal", "Rules", "Space", "search"]
