"""Recipes, from lines of recipe, ingredient and amount or from the columns of a wide table."""

from tabgauge.tables.recipes.ingredients import Ingredients, read_ingredients
from tabgauge.tables.recipes.reading import CLASH_SUFFIX, Recipes, read_recipes

__all__ = ["CLASH_SUFFIX", "Ingredients", "Recipes", "read_ingredients", "read_recipes"]
