"""The version of simnas."""

VERSION = "0.3.0"
