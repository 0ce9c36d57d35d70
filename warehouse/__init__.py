"""The evidence store and the DuckDB build."""

DEFAULT_STORE = "evidence"
