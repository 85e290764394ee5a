"""The text files that users write, as they really save them."""
