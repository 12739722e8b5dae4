import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

import semilatent_samples
from semilatent.errors import SemilatentError
from semilatent.features import dino
from semilatent.features.codebook import Codebook
from semilatent.features.extract import extract
from semilatent.storage.collection import Collection
from semilatent.workflows.encoding import encode_source
from semilatent.workflows.importing import import_source, preview_source
from tests.storage.helpers import content_of, sound_folders, write_sound

neural = pytest.mark.neural
WHOLE = [(None, None)]


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.delenv("SEMILATENT_NEURAL")


@pytest.fixture
def photos(tmp_path):
    """Overlapping crops of scikit-learn's two photos."""
    for name in ("china", "flower"):
        (tmp_path / "photos" / name).mkdir(parents=True)
        for shift in range(5):
            crop = load_sample_image(f"{name}.jpg")[20 * shift :, 30 * shift :][:330, :450]
            Image.fromarray(crop).save(tmp_path / "photos" / name / f"{shift}.jpg")
    return tmp_path / "photos"


def command(*arguments, **environment):
    script = "from semilatent.cli import main; main()"
    return subprocess.run(
        [sys.executable, "-c", script, *arguments],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )


def test_without_the_extra_it_is_on_offer_for_pictures(photos, tmp_path):
    preview = preview_source(photos)
    assert preview.modalities == ["sift", "colour"]
    assert [(one.modality, "[neural]" in one.command) for one in preview.offers] == [("dino", True)]
    assert preview_source(sound_folders(tmp_path / "sounds")).offers == []
    with pytest.raises(SemilatentError, match="needs the neural extra"):
        import_source(photos, tmp_path / "made", ["dino"])
    assert not (tmp_path / "made").exists()


@neural
def test_features_agree_with_the_plain_network_in_full_precision(installed):
    import torch
    from transformers import AutoModel

    picture = dino.prepared(load_sample_image("china.jpg"))
    pixels = (picture / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        model = AutoModel.from_pretrained("facebook/dinov2-small")
        output = model(torch.tensor(pixels.transpose(2, 0, 1)[None], dtype=torch.float32))
    patches, whole = output.last_hidden_state[0, 1:].numpy(), output.pooler_output[0].numpy()
    (found,) = dino.describe([[(0.0, picture)]])
    assert found.pooled[:384] @ whole / np.linalg.norm(whole) > 0.995
    book = Codebook.fit("dino", found.vectors)
    exact = book.quantise(np.hstack([np.zeros((256, 1)), patches]))
    assert (exact == book.quantise(found.vectors)).mean() > 0.93


@neural
def test_eight_bits_agree_with_full_precision(installed):
    import torch

    from semilatent.features.dino_network import load

    if not any(has for name, has in torch.cpu.get_capabilities().items() if "vnni" in name):
        pytest.skip("this CPU does not use int8")
    pictures = dino.prepared(load_sample_image("china.jpg"))[None]
    full, rough = (load("cpu", kind).tokens(pictures)[0] for kind in (torch.float32, torch.int8))
    assert 0.97 < np.corrcoef(full, rough).diagonal(len(full)).mean() < 0.9999


@neural
def test_words_keep_their_place(installed, tmp_path):
    china, flower = (load_sample_image(f"{name}.jpg")[:, 100:500] for name in ("china", "flower"))
    found = []
    for picture in (china, flower, np.hstack([china, flower])):
        Image.fromarray(picture).save(tmp_path / "a.png")
        found.append(next(extract(tmp_path / "a.png", WHOLE, ["dino"])).descriptors["dino"])
    likeness = [(found[2].vectors.astype("f4") @ one.vectors.T).max(axis=1) for one in found[:2]]
    assert ((likeness[0] > likeness[1]) == (found[2].places[:, 0] < 0.5)).mean() > 0.9


@neural
def test_video_frames_keep_their_time(installed):
    clip = min(Path(semilatent_samples.__file__).parent.rglob("*.mp4"))
    late, past = extract(clip, [(1, 3), (900, 901)], ["dino", "stip"])
    times = np.unique(late.descriptors["dino"].places[:, 3])
    assert len(times) == 2
    assert 1 < times[0] < 2 < times[1] < 3
    assert "stip" in late.descriptors
    assert isinstance(past, SemilatentError)
    assert dino.frame_count(36_000) == 12


@neural
def test_it_is_a_default_and_repeats_on_any_number_of_cores(
    installed, photos, tmp_path, monkeypatch
):
    write_sound(photos / "china" / "noise.wav", 0)
    cut = (photos / "china" / "0.jpg").read_bytes()[:3000]
    (photos / "china" / "cut.jpg").write_bytes(cut)
    assert (preview := preview_source(photos)).offers == []
    assert "dino" in preview.modalities
    monkeypatch.setenv("SEMILATENT_WORKERS", "3")
    made = Collection(import_source(photos, tmp_path / "made")["collection"])
    assert [one["id"] for one in made.skipped] == ["china/cut.jpg"]
    vectors, is_image = made.vectors("dino"), (made.items["kind"] == "image").to_numpy()
    assert made.counts("dino").sum(axis=1).tolist() == (256 * is_image).tolist()
    assert vectors.any(axis=1).tolist() == is_image.tolist()
    classes, likeness = made.column("class")[is_image], vectors[is_image] @ vectors[is_image].T
    assert likeness[classes == classes[:, None]].min() > likeness[classes != classes[:, None]].max()

    alone = encode_source(
        made, photos / "flower" / "3.jpg", {"dino": made.modality("dino").codebook}
    )
    assert alone.vectors["dino"] == pytest.approx(vectors[made.rows_of(["flower/3.jpg"])], abs=1e-3)

    offline = {"SEMILATENT_WORKERS": "1", "HF_HUB_OFFLINE": "1"}
    result = command("import", photos, tmp_path / "again", "--json", **offline)
    assert json.loads(result.stdout)["items"] == 11
    assert "will take about" in result.stderr
    assert content_of(Collection(tmp_path / "again")) == content_of(made)
    assert np.array_equal(Collection(tmp_path / "again").vectors("dino"), vectors)


@neural
def test_a_model_that_cannot_be_fetched_is_one_clear_line(installed, photos, tmp_path):
    empty = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    result = command("import", photos, tmp_path / "made", **empty)
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot be fetched" in result.stderr.splitlines()[-1]
    assert not (tmp_path / "made").exists()
