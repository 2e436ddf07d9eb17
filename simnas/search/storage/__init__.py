"""Keeping a search's events, in memory or in a journal that several workers may share."""
