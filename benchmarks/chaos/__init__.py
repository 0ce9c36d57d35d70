"""Mixes every fault into a run, kills it again and again, and audits the result against the mock's own record."""
