"""The logo and the theme."""

from pathlib import Path

_FOLDER = Path(__file__).parent
LOGO, ICON, THEME = (_FOLDER / name for name in ("logo.svg", "icon.svg", "theme.toml"))
