"""Readers of the file formats that scores come in. None of them runs code from a file.

A CSV file is read in layers. `header` finds its header, `delimited` reads the rows below into a
`sheet` of text columns, and `numerals` turns such columns into numbers.
"""
