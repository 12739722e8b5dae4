import json
import subprocess
import sys
from pathlib import Path


def test_seeded_kills_full_disks_and_imports_at_once_lose_nothing():
    command = [sys.executable, "-m", "benchmarks.faults", "--times", "2"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = list(map(json.loads, done.stdout.splitlines()))
    assert {row["fault"] for row in rows} == {"kill", "full disk", "two at once"}
    assert all(row["faults"] and not row["unsound"] for row in rows)
