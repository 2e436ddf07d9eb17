"""Turns stored runs into charts, tables and an HTML page. Nothing here runs a search."""
