"""Any table with a column for each choice, as a benchmark.

`opening` has `load_table`. It reads a file or a DataFrame into `fields`, after `blemishes` has
refused what is no data. `roles` decides what each field is. Where the user does not name the
choices, `exports` or the rule in `choices` finds them, with the `vocabulary` of usual names.
`unfinished` refuses runs that have no final result.
`placing` finds each row's cell, `trainings` arranges the scores, and `benchmark` answers queries.
With several objectives or limits, `fronts` finds the cells that qualify, and the true front.
"""
