"""Tasks on spaces with ranges, and the command that compares searches on them."""
