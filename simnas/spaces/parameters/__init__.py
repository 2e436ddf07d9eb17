"""`ParameterSpace`: named ranges, choices and whole spaces, some of which depend on others.

`parameter` says what the space asks of each of them. `ranges` has `Float` and `Int`, `choice` has
`Choice`, and both are kinds of `scalar`. `part` holds another space. `conditions` reads `when`.
"""
