"""The command lines: their options, and how these become calls of the library."""
