import unicodedata

import pandas as pd
import pytest

from semilatent.errors import SemilatentError
from semilatent.features.languages import LANGUAGES, chosen_language
from semilatent.features.text import Vocabulary, language_of
from semilatent.storage.collection import Collection
from semilatent.storage.run import Run
from semilatent.workflows.importing import import_source
from semilatent.workflows.predicting import predict
from semilatent.workflows.training import train
from tests.storage.helpers import write_table

GERMAN = ["Die Hunde laufen mit dem Kind in den Park", "Ein Hund ist auf der Wiese und bellt"]


def spans(vocabulary, text):
    return [text[start:end] for start, end in vocabulary.encode(text)[1]]


@pytest.mark.parametrize(
    ("language", "learnt", "text", "expected"),
    [
        ("german", "Die Häuser und der Hund", "das Haus mit den Hunden", ["Haus", "Hunden"]),
        (
            "french",
            "l'eau, les chevaux, un four",
            "L’eau du cheval au four",
            ["eau", "cheval", "four"],
        ),
        ("russian", "собака и человек", "с собаками идёт человек", ["собаками", "человек"]),
        ("turkish", "ışık İstanbul", "IŞIKLAR ve istanbul", ["IŞIKLAR", "istanbul"]),
        ("hindi", "लड़का और किताब", "किताबें और लड़के", ["किताबें", "लड़के"]),
        ("arabic", "الكتاب في البيت", "في كِتَاب", ["كِتَاب"]),
        ("none", "the dogs", "the dog", ["the"]),
    ],
)
def test_forms_of_a_word_meet_and_stop_words_go(language, learnt, text, expected):
    vocabulary = Vocabulary.from_arrays(Vocabulary.fit([learnt], language).arrays())
    assert spans(vocabulary, text) == expected


@pytest.mark.parametrize(
    ("learnt", "text", "shared"),
    [
        ("一只黑狗在草地上奔跑。", "孩子坐草地看iPhone", {"草", "地", "草地"}),
        ("黒い犬がボールを追う。", "子供のボールと犬", {"ボール", "犬"}),
        ("สุนัขสีดำวิ่งอยู่บนสนามหญ้า", "เด็กเล่นกับสุนัข", {"สุนัข"}),
        ("我的iPhone手机", "新iPhone到了", {"iPhone"}),
    ],
)
def test_scripts_without_spaces_share_words_with_nothing_set(learnt, text, shared):
    assert set(spans(Vocabulary.fit([learnt]), text)) == shared


def test_tags_without_spaces_stay_whole():
    vocabulary = Vocabulary.fit(["东京塔;天空;夜の海", "ทะเลสาบ 北京_烤鸭"])
    assert set(vocabulary.names) == {"东京塔", "天空", "夜の海", "ทะเลสาบ", "北京_烤鸭"}
    assert spans(vocabulary, "东京塔") == ["东京塔"]


def test_voiced_kana_read_alike_in_either_unicode_form():
    text = "ボールであそぶこどもたち。"
    vocabulary = Vocabulary.fit([text])
    decomposed = vocabulary.encode(unicodedata.normalize("NFD", text))[0]
    assert decomposed.tolist() == vocabulary.encode(text)[0].tolist()


def test_the_language_is_told_from_running_text_alone():
    assert language_of(GERMAN) == "german"
    assert language_of(["Un chien court dans le parc avec une balle et des enfants"]) == "french"
    assert language_of(["A man and his son die in a war on an island, as do men"]) == "english"
    assert language_of(["sky;air;son;van;hat", ""]) == "english"


def test_real_captions_and_tags_are_english(real_data):
    for name in ("pascal_sentences", "film_posters", "labelme8"):
        texts = pd.read_csv(real_data / name / "items.csv")["text"].dropna().tolist()
        assert language_of(texts) == "english"


def test_languages_are_chosen_by_name_or_code():
    assert list(map(chosen_language, ["German ", "de", "pt-BR"])) == [*["german"] * 2, "portuguese"]
    assert all(Vocabulary.fit(["zebras"], language).n_words == 1 for language in LANGUAGES)
    with pytest.raises(SemilatentError, match="Choose from: arabic"):
        chosen_language("elvish")


def test_a_run_keeps_its_words_when_the_language_changes(tmp_path):
    rows = "".join(f"{n},{'ab'[n % 2]},{GERMAN[n % 2]}\n" for n in range(12))
    table, folder = write_table(tmp_path / "source", f"id,class,text\n{rows}"), tmp_path / "made"
    import_source(table, folder, language="none")
    path = train(folder).path
    before = predict(path, table).reading.answers.classes
    names = Collection(folder).word_names("text")
    write_table(table.parent, f"id,class,text\n{rows}new,a,Die Wiese\n")
    import_source(table, folder, language="de")
    assert "die" in set(names) - set(Collection(folder).word_names("text"))
    earlier = Run(path).collection
    assert earlier.word_names("text") == names
    assert [names[word] for word in earlier.occurrences("text", "new").words] == ["die", "wiese"]
    assert predict(path, table).reading.answers.classes[:12] == pytest.approx(before)
    settled = Collection(folder).manifest
    import_source(table, folder)
    assert Collection(folder).manifest == settled
