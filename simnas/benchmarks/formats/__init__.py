"""Readers of the file formats that scores come in. None of them runs code from a file.

A CSV file is read in layers. `header` finds its header, `delimited` reads the rows below into a
`sheet` of text columns, and `numerals` turns such columns into numbers. Those four serve any table.
So does `states`, which refuses runs that did not finish. `score_csv` builds the table of cells and
their scores on them.
"""
