"""Two small collections in the input format that users' own data takes."""

from pathlib import Path

SAMPLES: dict[str, Path] = {
    name: Path(__file__).parent / name for name in ("social-events", "emoji")
}
