"""A user's labelled images: one module for each form that they come in."""
