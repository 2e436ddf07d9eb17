"""The one reader of users' tables, from a CSV file or a DataFrame.

`reading` opens either as a `sheet` of text columns. In a file, `header` finds the header and
`delimited` reads the rows below it. `fields` turns the texts into values, with `numerals` for the
numbers. `vocabulary`, `exports` and `states` know what the usual names and words mean.
"""
