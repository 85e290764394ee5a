"""`navcore package`: a server in a folder, for a machine that has no Python."""
