"""Agents that follow routes and avoid each other: columns of state, and a kernel per phase."""
