"""A level with floors above floors: a grid whose columns hold any number of nodes."""
