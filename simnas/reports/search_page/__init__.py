"""A view of one search.

`page` makes report.html. Its sentences come from `words`, which the `terminal` shares, and from
`outlook` and `advice`. Its charts are drawn in the browser, by the scripts in `templates/search`,
from the `columns` and the other `chart_data`. Their axes leave `outliers` at the rim. `hypervolume`
measures the front, and `analyses` keeps what is slow to work out, such as the trials' `embedding`.
"""
