"""The studies. Each says which configurations to run, and which figures show them."""
