"""Searching with a user's own training function: `Search`, its journal, and adapters."""
