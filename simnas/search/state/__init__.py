"""The trials of a search, and the events through which alone they change."""
