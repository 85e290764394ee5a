"""Options that several commands have."""

import click

device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "gpu", "cuda"]),
    default="auto",
    show_default=True,
    help="Where models and batches of fields run, or models train. auto takes a GPU that works.",
)
