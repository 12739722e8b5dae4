"""The wheel, and the manual's examples."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference.md").read_text("utf-8"), re.S)


def test_the_wheel_holds_every_file_of_the_four_packages_and_nothing_else(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    expected = {
        file.relative_to(package.parent).as_posix()
        for package in ROOT.glob("[!.]*/semilatent*")
        for file in package.rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert packed == expected
    assert {name.split("/")[0] for name in packed} == {
        "semilatent",
        "semilatent_dashboard",
        "semilatent_assets",
        "semilatent_samples",
    }


@pytest.mark.parametrize("example", EXAMPLES, ids=["workflows", "estimators"])
def test_the_references_examples_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = {}
    exec(example, made)
    assert made["later"].summary.started_from if "later" in made else made["dac"].n_visual_topics_


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
