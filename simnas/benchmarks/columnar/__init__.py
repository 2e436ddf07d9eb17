"""Tables of trainings, as benchmarks.

Every table takes the same steps. `reading` turns a file or a DataFrame into texts, `fields` turns
those into values, and `unfinished` refuses runs that have no final result by their `states` or
lengths. The `vocabulary` holds the usual names of columns.

`accuracies` serves `--data`, whose columns have fixed roles. `opening` serves `load_table`, for
which `roles` decides what each field is, after `validation` has refused what is no data. Where the
user does not name the choices, `exports` or the rule in `choices` finds them. `placing` finds each
row's cell, `trainings` arranges the scores, and `benchmark` answers queries. With several
objectives or limits, `fronts` finds the cells that qualify, and the true front.
"""
