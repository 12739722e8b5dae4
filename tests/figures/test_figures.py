import numpy as np
import pandas as pd

from semilatent.analysis.topics import Topic
from semilatent.figures.matrices import confusion_figure, similarity_figure
from semilatent.figures.shares import shares_figure
from semilatent.figures.style import KINDS, how_it_shows, modality_look


def test_confusion_is_shaded_by_row_and_shows_counts():
    cells = confusion_figure(["a", "b"], [[3, 1], [0, 0]]).data[0]
    np.testing.assert_allclose(cells.z, [[0.75, 0.25], [0, 0]])
    assert [list(row) for row in cells.text] == [["3", "1"], ["", ""]]


def test_topics_of_one_name_keep_their_own_rows_and_signs():
    topics = [Topic(kind, "cake", kind, {}, [], 0.1) for kind in KINDS]
    figure = similarity_figure(topics, topics[:2], np.ones((len(KINDS), 2)))
    assert figure.layout.yaxis.tickvals == tuple(range(len(KINDS)))
    for label, look in zip(figure.layout.yaxis.ticktext, KINDS.values(), strict=True):
        assert look.sign in label


def test_names_are_not_html():
    name = "<a href=x>y</a>"
    topic = Topic("a1", name, "attribute", {}, [], 0.1)
    figures = [
        confusion_figure([name], [[1]]),
        similarity_figure([topic], [topic], np.ones((1, 1)), name, name),
        shares_figure(pd.DataFrame({name: [1.0]}, [name])),
    ]
    for figure in figures:
        assert "&lt;a href" in str(figure.to_dict())
        assert "<a " not in str(figure.to_dict())


def test_bars_take_their_modality_s_colour():
    figure = shares_figure(pd.DataFrame({"mfcc": [0.3], "phog": [0.7]}, ["music"]))
    colours = [modality_look(name).colour for name in ("mfcc", "phog")]
    assert [bar.marker.color for bar in figure.data] == colours
    assert colours[0] != colours[1]


def test_modalities_in_plain_words():
    assert how_it_shows(["sift", "stip", "mfcc", "colour"]) == "Is seen, moves and is heard"
    assert how_it_shows([]) == "Shows in no modality"
