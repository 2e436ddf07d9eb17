"""Training by running a script, and reading its results from what it prints."""
