"""Recipes, and what was compiled from them."""

from dryline.web.operations import generation, recipes
from dryline.web.router import Route

ROUTES = [
    Route("GET", "/core-recipes", recipes.get_core_recipes),
    Route("GET", "/recipes", recipes.list_global_recipes),
    Route("PUT", "/recipes/{recipe}", recipes.save_global_recipe),
    Route("DELETE", "/recipes/{recipe}", recipes.delete_global_recipe, 204),
    Route("GET", "/teams/{team}/recipes", recipes.list_team_recipes),
    Route("PUT", "/teams/{team}/recipes/{recipe}", recipes.save_team_recipe),
    Route("DELETE", "/teams/{team}/recipes/{recipe}", recipes.delete_team_recipe, 204),
    Route("GET", "/teams/{team}/plans", generation.list_plans),
    Route("GET", "/teams/{team}/coverage", generation.get_coverage),
]
