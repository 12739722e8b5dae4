import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from semilatent.features.text import Vocabulary
from semilatent.storage.files import read_arrays, write_arrays


def test_words_are_stemmed_and_named_as_written():
    vocabulary = Vocabulary.fit(["The ponies are running", "a pony runs", "Ponies, running!", ""])
    assert vocabulary.names == ["ponies", "running"]
    words, offsets = vocabulary.encode("He doesn't run; the PONY’s zebra does")
    assert words.tolist() == [1, 0]
    assert offsets.tolist() == [[11, 14], [20, 26]]


def test_tags_stay_whole_and_things_are_not_stop_words():
    assert Vocabulary.fit(["sea_water;fire and 42 हिन्दी"]).names == ["fire", "sea_water", "हिन्दी"]


def test_case_and_unicode_form_do_not_matter():
    texts = ["café crème", "Ｃａｆé naïve", "café"]
    other = [unicodedata.normalize("NFD", text.upper()) for text in texts]
    vocabulary = Vocabulary.fit(texts)
    assert Vocabulary.fit(other).names == vocabulary.names == ["café", "crème", "naïve"]
    assert [vocabulary.encode(text)[0].tolist() for text in other] == [[0, 1], [0, 2], [0]]


def test_rare_words_go_only_from_large_collections():
    texts = ["dog", "dog", "dog", "cat", "cat", "emu"]
    assert Vocabulary.fit(texts).names == ["dog", "cat", "emu"]
    assert Vocabulary.fit(texts + ["sky"] * 200).names == ["sky", "dog"]


def test_no_text_gives_no_words():
    vocabulary = Vocabulary.from_arrays(Vocabulary.fit(["", "the"]).arrays())
    assert vocabulary.n_words == 0
    assert [part.shape for part in vocabulary.encode("dog")] == [(0,), (0, 2)]


def test_a_stored_vocabulary_encodes_alike(tmp_path):
    write_arrays(tmp_path / "a.npz", Vocabulary.fit(["dogs bark", "dogs"]).arrays())
    stored = Vocabulary.from_arrays(read_arrays(tmp_path / "a.npz"))
    assert stored.names == ["dogs", "bark"]
    assert stored.encode("barking dog")[0].tolist() == [1, 0]


@given(st.lists(st.text(max_size=30), max_size=5))
def test_each_span_holds_its_word_whatever_the_order_of_texts(texts):
    vocabulary = Vocabulary.fit(texts)
    assert Vocabulary.fit(texts[::-1]).names == vocabulary.names
    for text in texts:
        for word, (start, end) in zip(*vocabulary.encode(text), strict=True):
            assert vocabulary.encode(text[start:end])[0].tolist() == [word]
