"""The routes under /v1. Each passes its parameters to a query and its answer on."""
