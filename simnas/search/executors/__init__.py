"""Training several trials at once, each apart from the search.

- `base`: what a run asks of its workers. `choice` reads `run`'s arguments and picks a kind.
- `processes`: worker processes on this machine. `child` is what runs in them.
- `trees`: killing a worker with all that it has started, even after the search itself was killed.
- `executors`: the workers of a user's executor, such as a Dask cluster.
- `parcels`: pickling an objective and its trials.
- `task`: calling the objective on a trial, wherever that is.
- `interrupts`: holding Ctrl-C back until no result can be lost.

Every worker imports this package, so it imports nothing that is slow to load.
"""
