"""Reading what a training gives: its numbers, its other metrics and its errors."""
