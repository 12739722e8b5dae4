"""Topics as badges, words and cards."""

from functools import lru_cache
from typing import Any

from semilatent.analysis.topics import Topic
from semilatent.features.modalities import sense_of
from semilatent.figures.style import KINDS, modality_look
from semilatent.storage.collection import Collection
from semilatent.storage.run import Run
from semilatent.workflows.browsing import best_examples
from semilatent.workflows.item_facts import has_media_words
from semilatent.workflows.reviewed import Reviewed, reviewed
from semilatent.workflows.word_media import N_EXAMPLES, N_WORDS
from semilatent.workflows.word_places import clearest_first, word_weights
from semilatent_dashboard.components.blocks import Action, Block, badge, bar, bars, box, text
from semilatent_dashboard.components.controls import MAYBE, NO, YES
from semilatent_dashboard.components.items import poster
from semilatent_dashboard.routes import words_url

VERDICTS = {"meaningful": (YES, "thumb_up"), "mixed": (MAYBE, "shuffle"), "junk": (NO, "delete")}
_CARD_ITEMS, _CARD_MODALITIES = 4, 2
word_names = lru_cache(32)(Collection.word_names)


def kind_badge(topic: Topic) -> Block:
    look = KINDS[topic.kind]
    return badge(topic.kind.capitalize(), look.colour, look.icon, help=look.help)


def topic_badge(topic: Topic, words: str = "", **options: Any) -> Block:
    look = KINDS[topic.kind]
    return badge(words or topic.name, look.colour, look.icon, **options)


def review_badges(now: Reviewed, topic: Topic) -> list[Block]:
    """What reviewers have said of a topic, and whether they said it in an earlier run."""
    review, found = now.review(topic), []
    if review.verdict:
        found.append(badge(review.verdict.capitalize(), *VERDICTS[review.verdict], help=review.who))
    if len(set(review.verdicts.values())) > 1:
        found += [badge(f"{who}: {verdict}") for who, verdict in review.verdicts.items()]
    if review.promoted and topic.kind != "attribute":
        found.append(badge(f"Promoted to {review.promoted}", KINDS["attribute"].colour, "sell"))
    if review.merged_into:
        found.append(badge(f"Merged into {now.names[review.merged_into]}", sign="merge"))
    found += [badge(f"With {now.names[one.id]}", sign="merge") for one in now.merged(topic)]
    if review.hidden:
        found.append(badge("Hidden", sign="visibility_off"))
    if review.intruders_asked:
        found.append(badge(f"Intruder found {review.intruders_found} of {review.intruders_asked}"))
    if review.carried:
        source = f"{', '.join(review.carried)}: from a topic that is {review.similarity:.0%} alike"
        found.append(badge(f"Carried over from {review.from_run}", sign="history", help=source))
    return found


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


def word_cards(run: Run, topic: Topic) -> list[Block]:
    return [
        box(
            "card",
            box("wrap", modality_badge(name), text(modality_look(name).help, "note")),
            topic_words(run, topic, name),
        )
        for name in clearest_first(run, topic)
    ]


def topic_card(run: Run, topic_id: str) -> Block:
    """A topic's top items and words, and its review. A click opens it."""
    topic, now = run.topic(topic_id), reviewed(run)
    said = review_badges(now, topic)
    return box(
        "card.topic",
        box("spread", text(now.names[topic_id], "name"), kind_badge(topic)),
        _top_items(now, topic),
        *_top_words(run, topic_id),
        box("wrap", *said) if said else None,
        colour=KINDS[topic.kind].colour,
        action=opening(run, topic),
    )


def topic_glance(run: Run, topic: Topic) -> Block:
    """A small card, without the words, which take time to cut from the media."""
    now = reviewed(run)
    name = box("wrap", topic_badge(now.named(topic)))
    return box("card.glance", name, _top_items(now, topic), action=opening(run, topic))


def _top_items(now: Reviewed, topic: Topic) -> Block:
    run = now.run
    items = best_examples(run, topic, _CARD_ITEMS)
    posters = [poster(run.collection, item) for item in items]
    if any(posters):
        return box("even", *posters)
    classes = (
        now.classes.get(c, c) for c in run.items["class"].take(run.collection.rows_of(items))
    )
    pairs = zip(items, classes, strict=True)
    return box(
        "lines", *(text(f"{item} · {given or 'no class'}", "label") for item, given in pairs)
    )


@lru_cache(512)
def _top_words(run: Run, topic_id: str) -> list[Block]:
    topic = run.topic(topic_id)
    modalities = clearest_first(run, topic)
    shown, rest = modalities[:_CARD_MODALITIES], modalities[_CARD_MODALITIES:]
    words = [
        box("tight", box("wrap", modality_badge(name)), topic_words(run, topic, name, True))
        for name in shown
    ]
    if rest:
        words.append(box("wrap", text("Also", "note"), *map(modality_badge, rest)))
    return words or [text("No modality shows it more than chance does.", "note")]
