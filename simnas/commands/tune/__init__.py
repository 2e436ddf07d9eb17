"""`simnas tune`, which searches on any script.

`options` has the command line, and `tuning` does its work. `space_file` reads the space, and
`template` fills a cell into the script's command. `script` runs that as the search's objective,
and `printed` finds the results in its output. `process` has the script's log and its end.
`conditions` keeps the results of different commands apart.
"""
