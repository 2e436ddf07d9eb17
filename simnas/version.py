"""The version of simnas."""

VERSION = "0.1.0"
