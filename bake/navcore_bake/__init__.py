"""The offline half of navcore. Its interface is the `navcore bake` command."""
