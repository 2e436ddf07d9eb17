"""`simnas tune`, which searches on any script.

`options` has the command line, and `tuning` does its work. `space_file` reads the space, and
`template` fills a cell into the script's command, which `script_search` runs as its objective.
`conditions` keeps the results of different commands apart.
"""
