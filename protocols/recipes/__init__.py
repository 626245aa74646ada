"""Recipes: every number of a test, and the steps that follow from them."""
