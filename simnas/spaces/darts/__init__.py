"""The DARTS space, whose genotypes NAS-Bench-301 scores."""
