"""Plumbing that every other folder uses: errors, arrays, compiling and files."""
