"""`ParameterSpace`, the one space of named values: ranges, choices and whole spaces.

`parameter` says what the space asks of each of them. `ranges` has `Float` and `Int`, `choice` has
`Choice`, and `part` holds another space. `conditions` reads `when`, and `counting` counts the cells
under it. `cell` has the cells, `encoder` turns them into what models read, and `backtracking` finds
feasible ones that are too rare to be drawn.
"""
