"""Looking at a search's trials: the best ones, a table of all, and what matters in them."""
