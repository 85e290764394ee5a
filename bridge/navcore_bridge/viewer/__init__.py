"""`navcore view`: a map, a recording or a server's world, in the browser."""
