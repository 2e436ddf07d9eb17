"""Benchmarks, which map a cell to its scores and say where those come from.

`loading` chooses a source, with the help of the records in `built_in`. Most sources are either a
`table` of trainings or `modelled`. What is particular to one benchmark is in `nb101/`, `nb201`,
`nb301/` and `nats/`, and the readers of files are in `formats/`.
"""
