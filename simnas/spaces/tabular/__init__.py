"""The spaces of tables, which have only the cells that a table has rows for.

`space` is made from a table's own columns, each of which is an `axis`. `nearness` finds its nearest
rows. `subspace` is the part of another space that a table covers.
"""
