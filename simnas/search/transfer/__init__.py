"""Letting a search start from what earlier work has found."""
