"""Building a recipe from Python."""

from genefloor.api.binding import tabular
from genefloor.builders.recipes import running

build_recipe = tabular(running.build_recipe)
