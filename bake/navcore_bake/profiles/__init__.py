"""Mobility profiles: those that ship with navcore, and those that users write."""
