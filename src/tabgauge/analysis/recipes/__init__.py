"""Recipes: the codebook, the top-N study, ingredient traces and the design of new recipes."""

from tabgauge.analysis.recipes.book import RecipeBook
from tabgauge.analysis.recipes.describe import describe_recipes
from tabgauge.analysis.recipes.summary import RecipeSummary, Trace

__all__ = ["RecipeBook", "RecipeSummary", "Trace", "describe_recipes"]
