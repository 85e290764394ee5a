"""What needs the `train` extra, and how to say that it is missing."""

from importlib import import_module

from navcore import InputError

FOR_TRAINING = ("torch", "onnx", "onnxscript")


def lack_of(*modules: str) -> str:
    """The end of a sentence about the first module that is missing, or "" if none is."""
    for module in modules:
        try:
            import_module(module)
        except ImportError:
            return (
                f'needs {module}, from the `train` extra: pip install ".[train]" '
                "in navcore's folder"
            )
    return ""


def require_training(what: str) -> None:
    if lack := lack_of(*FOR_TRAINING):
        raise InputError(f"{what} {lack}")
