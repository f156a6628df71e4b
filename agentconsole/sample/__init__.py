"""The fictional parts desk in samples/."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# Inside the package in a wheel, beside it in a checkout.
FOLDER = (_PACKAGE if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent) / "samples/parts-desk"
