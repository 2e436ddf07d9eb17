"""NAS-Bench-301: the reader of its official models, and our simulation of it."""
