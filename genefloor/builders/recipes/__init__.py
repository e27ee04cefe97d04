"""Recipes: a TOML file that declares a draft, built step by step and only where it changed."""
