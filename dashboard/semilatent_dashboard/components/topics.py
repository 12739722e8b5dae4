"""Topics as badges, words and cards."""

from functools import lru_cache
from typing import Any

from semilatent.analysis.topics import Topic
from semilatent.features.modalities import sense_of
from semilatent.figures.style import KINDS, modality_look
from semilatent.storage.collection import Collection
from semilatent.storage.run import Run
from semilatent.workflows.word_media import N_EXAMPLES, N_WORDS, has_media_words
from semilatent.workflows.word_places import clearest_first, word_weights
from semilatent_dashboard.components.blocks import Action, Block, badge, bar, bars, box, text
from semilatent_dashboard.components.items import poster
from semilatent_dashboard.routes import words_url

_CARD_ITEMS, _CARD_MODALITIES = 4, 2
word_names = lru_cache(32)(Collection.word_names)


def kind_badge(topic: Topic) -> Block:
    look = KINDS[topic.kind]
    return badge(topic.kind.capitalize(), look.colour, look.icon, help=look.help)


def topic_badge(topic: Topic, words: str = "", **options: Any) -> Block:
    look = KINDS[topic.kind]
    return badge(words or topic.name, look.colour, look.icon, **options)


def modality_badge(name: str) -> Block:
    look = modality_look(name)
    return badge(look.name, look.colour, look.icon, help=look.help)


def opening(run: Run, topic: Topic) -> Action:
    """The action that leads to a topic's own view. See `Context.follow`."""
    return {"topic": topic.id, "run": run.name}


def topic_words(run: Run, topic: Topic, modality: str, is_brief: bool = False) -> Block:
    """Patches, loops or sounds; words as people wrote them; or bars, for a bare histogram."""
    look = modality_look(modality)
    if has_media_words(run.collection, modality):
        return {
            "type": "sheet",
            "src": words_url(run, topic, modality),
            "name": look.name,
            "rows": 2 if is_brief else N_WORDS,
            "columns": N_EXAMPLES,
            "is_sound": sense_of(modality) == "heard",
        }
    names = word_names(run.collection, modality)
    if names is not None:
        words = run.top_words(topic, modality, 6 if is_brief else 20)
        return box("wrap", *(badge(names[word]) for word in words))
    weights = word_weights(run, topic, modality, 3 if is_brief else 8)
    most = max(weights.values(), default=1)
    return bars((f"word {w}", bar(p / most, f"{p:.1%}", look.colour)) for w, p in weights.items())


@lru_cache(512)
def topic_card(run: Run, topic_id: str) -> Block:
    """A topic's top items and words. A click opens it."""
    topic = run.topic(topic_id)
    items = run.top_items(topic, _CARD_ITEMS)
    posters = [poster(run.collection, item) for item in items]
    classes = run.items["class"].take(run.collection.rows_of(items))
    pairs = zip(items, classes, strict=True)
    names = box(
        "lines", *(text(f"{item} · {given or 'no class'}", "label") for item, given in pairs)
    )
    modalities = clearest_first(run, topic)
    shown, rest = modalities[:_CARD_MODALITIES], modalities[_CARD_MODALITIES:]
    words = [
        box("tight", box("wrap", modality_badge(name)), topic_words(run, topic, name, True))
        for name in shown
    ]
    return box(
        "card.topic",
        box("spread", text(topic.name, "name"), kind_badge(topic)),
        box("even", *posters) if any(posters) else names,
        *words or [text("No modality shows it more than chance does.", "note")],
        box("wrap", text("Also", "note"), *map(modality_badge, rest)) if rest else None,
        colour=KINDS[topic.kind].colour,
        action=opening(run, topic),
    )
