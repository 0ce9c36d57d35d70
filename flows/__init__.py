"""Prefect flows, which are also the Python API."""
