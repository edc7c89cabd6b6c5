"""Runs workloads beside their peers. benchmarks/README.md has the method."""
