"""The Python face of the queries: the same functions, answering with pandas tables."""
