"""The store: table schemas, the draft, releases, and reading them back."""
