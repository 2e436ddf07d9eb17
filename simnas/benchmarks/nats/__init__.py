"""NATS-Bench, read from its authors' files or from an object of their `nats_bench` package.

`archives` walks the files, `trainings` takes the numbers from each cell's record, and `scores`
caches them and makes the table of one data set.
"""
