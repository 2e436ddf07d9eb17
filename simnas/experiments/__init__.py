"""Runs of many seeds on benchmarks: the plan, the runner, the fan-out and the store."""
