"""Make the social-events sample and its truth."""

import argparse
import json
from pathlib import Path

from .encoding import write_clip
from .script import write_script
from .tables import first_look_table, items_table, truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where items.csv and the clips go")
    parser.add_argument("truth", type=Path, help="the JSON file that takes the truth")
    arguments = parser.parse_args()
    clips = write_script()
    for clip in clips:
        path = arguments.folder / clip.file
        path.parent.mkdir(parents=True, exist_ok=True)
        write_clip(clip, path)
    for name, table in {"items.csv": items_table, "first-look.csv": first_look_table}.items():
        table(clips).to_csv(arguments.folder / name, index=False, lineterminator="\n")
    arguments.truth.write_text(json.dumps(truth(clips), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
