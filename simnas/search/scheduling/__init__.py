"""Deciding what to train next, and whether a training goes on."""
