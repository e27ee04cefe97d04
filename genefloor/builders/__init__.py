"""Inputs to tables: each builder adds items to a store's draft."""
