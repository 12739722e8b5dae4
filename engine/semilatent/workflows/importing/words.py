"""Choosing an import's modalities, and storing the words of its text."""

from collections.abc import Iterable

from semilatent.errors import SemilatentError
from semilatent.features import dino
from semilatent.features.modalities import MEDIA_MODALITIES
from semilatent.features.text import Vocabulary
from semilatent.progress import Progress
from semilatent.storage.manifest import Modality, read_codebook, write_codebook
from semilatent.storage.names import fold
from semilatent.storage.shards import WordShards, histograms
from semilatent.storage.sources.source import Source
from semilatent.workflows.encoding import encode_text
from semilatent.workflows.importing.items import Merge

_TEXTS_PER_SHARD = 8192


def new_modalities(
    source: Source, requested: Iterable[str] | str | None, existing: dict[str, Modality]
) -> dict[str, str]:
    """The origin of each modality that this import should try to add."""
    origins = dict.fromkeys(MEDIA_MODALITIES, "media") | {"text": "text"}
    ready = dict.fromkeys(source.histograms, "counts")
    vectors = dict.fromkeys(source.embeddings, "vectors")
    named = {name: "vectors" for name in source.named_embeddings if name not in existing}
    if requested is None:
        if not dino.is_installed():
            del origins["dino"]
        default = ready | {"text": ready.get("text", "text")} if ready else origins
        return named if existing else default | vectors
    origins |= ready | vectors
    known = {fold(name): name for name in (*origins, *existing)}
    names = requested.split(",") if isinstance(requested, str) else list(requested)
    if unknown := [name for name in names if fold(name) not in known]:
        raise SemilatentError(
            f"There is no modality {unknown[0]!r}. Choose from: {', '.join(known.values())}."
        )
    chosen = {known[fold(name)] for name in names} - set(existing)
    usable = {*ready, *vectors}
    usable |= set(MEDIA_MODALITIES) if (source.items["file"] != "").any() else set()
    usable |= {"text"} if (source.items["text"] != "").any() else set()
    if not existing and usable and not usable & chosen:
        raise SemilatentError(
            f"{source.path.name} has none of the modalities that are named. Choose from: "
            f"{', '.join(name for name in origins if name in usable)}."
        )
    if "dino" in chosen and origins["dino"] == "media":
        dino.require()
    return {name: origin for name, origin in origins.items() if name in chosen} | named


def learn_text(merge: Merge, language: str | None) -> None:
    """Add the text modality, if the training items have any words, or change its language."""
    manifest = merge.manifest
    earlier = manifest.modalities.get("text")
    if earlier is not None:
        if earlier.origin != "text":
            return
        if (
            Vocabulary.from_arrays(read_codebook(merge.folder, earlier.codebook)).language
            == language
        ):
            return
    texts = merge.items["text"][(merge.items["split"] == "train") & (merge.items["text"] != "")]
    if len(texts) and (vocabulary := Vocabulary.fit(texts.tolist(), language)).n_words:
        version = write_codebook(merge.folder, "text", vocabulary.arrays())
        manifest.modalities["text"] = Modality("text", vocabulary.n_words, version, False, "text")
        kept = [*manifest.retired, earlier] if earlier else manifest.retired
        manifest.retired = [modality for modality in kept if modality.codebook != version]


def store_text(merge: Merge, progress: Progress) -> None:
    """Also in the vocabularies of earlier languages, which earlier runs still read."""
    for modality in (*merge.manifest.modalities.values(), *merge.manifest.retired):
        if modality.origin == "text":
            _store_text(merge, modality, progress)


def _store_text(merge: Merge, modality: Modality, progress: Progress) -> None:
    vocabulary = Vocabulary.from_arrays(read_codebook(merge.folder, modality.codebook))
    shards = WordShards(merge.folder / "words" / modality.codebook)
    texts = merge.items.loc[merge.items["text"] != "", ["text_key", "text"]]
    texts = texts[shards.find(texts["text_key"].to_numpy()) < 0].drop_duplicates("text_key")
    for first in range(0, len(texts), _TEXTS_PER_SHARD):
        progress("Reading the text", first, len(texts))
        part = texts.iloc[first : first + _TEXTS_PER_SHARD]
        items = [encode_text(vocabulary, text) for text in part["text"].tolist()]
        shards.add(part["text_key"].to_numpy(), histograms(items, modality.n_words), items)
    merge.manifest.word_shards[modality.codebook] = sorted(shards.names)
