"""The fictional parts desk, coach and restaurant group in samples/."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# Inside the package in a wheel, beside it in a checkout.
SAMPLES = (_PACKAGE if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent) / "samples"
FOLDER = SAMPLES / "parts-desk"
