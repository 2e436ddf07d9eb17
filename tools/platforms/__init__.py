"""Checks on platforms and packages that CI lacks. Each one's docstring says what to install."""
