"""NAS-Bench-101: the reader of its official files, and our simulation of it."""
