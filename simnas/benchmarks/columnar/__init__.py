"""Tables of trainings, as benchmarks.

`simnas.tables` reads each one, and `unfinished` refuses the runs that have no final result.

`accuracies` serves `--data`, whose columns have fixed roles. `opening` serves `load_table`, for
which `roles` decides what each field is, after `validation` has refused what is no data. Where the
user does not name the choices, `exports` or the rule in `choices` finds them. `placing` finds each
row's cell, `trainings` arranges the scores, and `benchmark` answers queries. With several
objectives or limits, `fronts` finds the cells that qualify, and the true front.
"""
