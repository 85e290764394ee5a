"""Options that several commands have."""

import click

device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    show_default=True,
    help="Where models run or train. auto takes CUDA if it works, and otherwise the CPU.",
)
