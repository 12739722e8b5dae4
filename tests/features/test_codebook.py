import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from semilatent.errors import SemilatentError
from semilatent.features.codebook import Codebook
from semilatent.storage.files import read_arrays, write_arrays


def sample(n, families=1, width=20, seed=0):
    vectors = np.random.default_rng(seed).integers(0, 256, (n, 1 + width), np.uint8)
    vectors[:, 0] = np.arange(n) % families
    return vectors


def test_words_are_nearest_centres_and_as_good_as_scikit_learns():
    vectors = sample(2400, width=6)
    codebook = Codebook.fit("colour", vectors)
    arrays = codebook.arrays()
    points = (vectors[:, 1:] - arrays["mean_0"]) @ arrays["projection_0"]
    distances = cdist(points, arrays["centres_0"], "sqeuclidean")
    assert (codebook.quantise(vectors) == distances.argmin(axis=1)).mean() > 0.999
    reference = KMeans(codebook.n_words, init="random", n_init=1, random_state=0).fit(points)
    assert distances.min(axis=1).sum() < 1.05 * reference.inertia_


def test_families_share_no_words():
    vectors = sample(2000, families=4)
    words = Codebook.fit("stip", vectors).quantise(vectors)
    used = [set(words[family::4]) for family in range(4)]
    assert sum(map(len, used)) == len(set(words)) > 100


def test_the_seed_decides_and_the_worker_count_does_not(monkeypatch):
    vectors, centres = sample(20_000), []
    for workers, seed in ("1", 0), ("3", 0), ("3", 1):
        monkeypatch.setenv("SEMILATENT_WORKERS", workers)
        centres.append(Codebook.fit("colour", vectors, seed).arrays()["centres_0"])
    assert np.array_equal(centres[0], centres[1])
    assert not np.array_equal(centres[0], centres[2])


@given(st.integers(1, 80), st.booleans())
def test_a_tiny_or_constant_sample_still_numbers_everything(n, constant):
    vectors = sample(1, 6).repeat(n, axis=0) if constant else sample(n, 6)
    codebook = Codebook.fit("mfcc", vectors)
    words = codebook.quantise(sample(50, 6, seed=1))
    assert 0 <= words.min() <= words.max() < codebook.n_words <= 6
    assert codebook.quantise(vectors[:0]).shape == (0,)


def test_a_stored_codebook_gives_the_same_words(tmp_path):
    vectors = sample(1000, families=4)
    codebook = Codebook.fit("stip", vectors)
    write_arrays(tmp_path / "a.npz", codebook.arrays())
    stored = Codebook.from_arrays(read_arrays(tmp_path / "a.npz"))
    assert stored.n_words == codebook.n_words
    assert np.array_equal(stored.quantise(vectors), codebook.quantise(vectors))


def test_another_recipe_opens_but_does_not_quantise():
    arrays = Codebook.fit("sift", sample(100)).arrays()
    codebook = Codebook.from_arrays(arrays | {"recipe": np.array(99)})
    assert codebook.n_words == 8
    with pytest.raises(SemilatentError, match="another release"):
        codebook.quantise(sample(5))


def test_an_empty_sample_is_refused():
    with pytest.raises(SemilatentError, match="no sift descriptors"):
        Codebook.fit("sift", sample(0))
