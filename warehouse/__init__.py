"""The evidence store and the DuckDB build."""
