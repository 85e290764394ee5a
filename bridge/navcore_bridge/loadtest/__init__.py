"""Drives a server as games would, and times it from their side."""
