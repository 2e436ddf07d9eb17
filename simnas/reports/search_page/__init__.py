"""A view of one search.

`page` writes report.html, and `words` has the texts that it shares with the `terminal`. `charts`
and `front_charts` draw for it, on `axes` that leave `outliers` at their rim. `hypervolume` measures
the front, and `nearness` maps the trials.
"""
