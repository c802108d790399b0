"""What a check is, and which ones a run has."""

from pathlib import Path

# A wheel has the built-in checks in this folder, since a package named `checks` would collide with a user's
# checks.py. A checkout keeps them in checks/ at its top.
if not Path(__file__).with_name("built_in.py").exists():
    __path__.append(str(Path(__file__).parents[2] / "checks"))
