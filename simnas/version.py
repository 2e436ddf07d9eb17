"""The version of simnas."""

VERSION = "0.2.0"
