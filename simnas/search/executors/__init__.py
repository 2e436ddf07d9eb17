"""The places in which trials run. `base` has what all offer, and `choice` picks one for a run.

Every worker imports this package, so it imports nothing that is slow to load.
"""
