"""Pictures of one cell and of one search, and the look that all figures share."""
