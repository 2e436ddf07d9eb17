"""Where a cell's score comes from: one module for each source."""
