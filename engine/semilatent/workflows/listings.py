"""A run's results as plain values, as the commands print them."""

from typing import Any

import numpy as np
import pandas as pd

from semilatent.analysis.association import with_pairs
from semilatent.storage.run import Run


def list_topics(run: Run, count: int = 10) -> list[dict[str, Any]]:
    """Text words are as people wrote them, and others read "modality:number"."""
    names = {modality: run.collection.word_names(modality) for modality in run.modalities}

    def label(modality: str, word: int) -> str:
        known = names[modality]
        return f"{modality}:{word}" if known is None else known[word]

    return [
        {
            "id": topic.id,
            "name": topic.name,
            "kind": topic.kind,
            "modalities": topic.modalities,
            "top_words": [
                label(modality, word)
                for modality in topic.modalities
                for word in run.top_words(topic, modality, count)
            ],
            "top_items": run.top_items(topic, count),
        }
        for topic in run.topics
    ]


def list_surprises(run: Run, count: int | None = None) -> list[dict[str, Any]]:
    """The most surprising first. By default, every item."""
    ranked = run.items.sort_values("surprise", ascending=False, kind="stable")[:count]
    columns = ranked[["id", "class", "surprise", "wrong_label_score"]]
    return [
        {
            "id": item_id,
            "class": given,
            "surprise": surprise,
            "wrong_label_score": None if np.isnan(wrong) else wrong,
            "reasons": [phrase for _, phrase in run.reasons(row)],
        }
        for row, item_id, given, surprise, wrong in columns.itertuples(name=None)
    ]


def association_table(run: Run, view: str = "strength") -> pd.DataFrame:
    """Attributes by modalities, in one of four views.

    "auc": of the modality's held-out detector, within class; NaN where nothing could be tested.
    "detected": whether that beats chance. "strength": 2 × AUC − 1 where it does, else 0.
    "words": the paper's Σγ as shares of each attribute's words, which favours wordy modalities.
    """
    found, words = run.findings.association, run.findings.attribute_words
    if not len(words):  # DAC_mmst has detectors for attributes, but no topics
        words = np.full(found.auc.shape, np.nan)
    views = {
        "auc": found.auc,
        "detected": found.detected,
        "strength": found.strength(),
        "words": words / np.maximum(words.sum(axis=1, keepdims=True), 1e-30),
    }
    return pd.DataFrame(views[view], run.summary.attributes, run.modalities)


def top_attributes(table: pd.DataFrame, count: int = 3) -> dict[tuple[str, ...], pd.Series]:
    """The paper's Table 4 from an `association_table`: the best for each modality and each pair."""
    combined = with_pairs(table.to_numpy(float), list(table.columns))
    columns = {key: pd.Series(values, table.index) for key, values in combined.items()}
    return {key: column[column > 0].nlargest(count) for key, column in columns.items()}
