"""Readers of the file formats that scores come in. None of them runs code from a file."""
