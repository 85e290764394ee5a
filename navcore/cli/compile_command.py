"""`navcore compile`."""

import click

from navcore.progress import progress_bar


@click.command("compile")
def compile_kernels() -> None:
    """Compile all kernels now, on all cores, and not as each is first used."""
    from navcore.jit import prebuilt

    if prebuilt.library() is not None:
        click.echo("this install's kernels are prebuilt")
        return
    from navcore.jit import caching
    from navcore.jit.in_place import compile_all
    from navcore.jit.machine_code import HOST

    if not caching.is_writable():
        raise click.ClickException("no cache folder can be written to; set NUMBA_CACHE_DIR")
    with progress_bar() as report:
        signatures = compile_all("navcore", [HOST], report)
    click.echo(f"{len(signatures)} kernels are compiled")
