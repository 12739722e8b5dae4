"""The form that previews a source and imports it."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.figures.style import modality_look
from semilatent.storage import access
from semilatent.storage.collection import Collection
from semilatent.storage.names import fold
from semilatent.workflows.importing import (
    LANGUAGES,
    USUAL_BLOCKS,
    Differences,
    SourcePreview,
    label_differences,
    preview_source,
)
from semilatent.workflows.importing.again import collected_warnings, last_source
from semilatent.workflows.importing.preview import Offer
from semilatent.workflows.uploads import store_upload
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import (
    Block,
    badge,
    box,
    draw,
    figures,
    more,
    row,
    table,
    text,
)
from semilatent_dashboard.components.differences import show_differences
from semilatent_dashboard.components.jobs import start_job
from semilatent_dashboard.components.topics import modality_badge
from semilatent_dashboard.components.wording import code, count, duration, size, unquoted
from semilatent_dashboard.workspace import Workspace

_PATH, _FILES, _FOLDER = "From a path", "Upload files", "Upload a folder"
_FORMS = {
    "Class folders": "A subfolder of media for each class. A flat folder has no labels.",
    "A table": "CSV, xlsx or JSON Lines: a file column, and perhaps class, attributes and text.",
    "Histograms": "items.csv with counts.npz, LDA-C, AwA's text files or USAA's input.mat.",
}
_MOST_COLUMNS = 60
_NAME = re.compile(r'[^.\s<>:"/\\|?*\x00-\x1f][^<>:"/\\|?*\x00-\x1f]{0,79}')


def import_form(workspace: Workspace, current: Collection | None = None) -> None:
    try:
        source, suggestion = _source(workspace)
    except SemilatentError as error:
        frame.problem(error)
        return
    known = last_source(current) if current else None
    if source is None:
        if current and known:
            label = f"Import {code(current.name)} again, and see what has changed"
            st.button(
                label,
                icon=":material/sync:",
                on_click=st.session_state.update,
                args=[{"way": _PATH, "source": str(known)}],
            )
        cards = (box("card", text(name, "name"), text(how, "note")) for name, how in _FORMS.items())
        draw("forms", box("columns", *cards, width=220))
        return
    try:
        _form(workspace, source, current.name if current and source == known else suggestion)
    except SemilatentError as error:
        frame.problem(error)


def _form(workspace: Workspace, source: Path, suggestion: str) -> None:
    offered, _ = _preview(str(source), None, None, None)
    left, right = st.columns([3, 2], gap="medium")
    panel = right.container(border=True)
    with panel:
        name = st.text_input("Collection name", suggestion.lstrip(".")).strip()
        existing = next((known for known in workspace.names() if fold(known) == fold(name)), None)
        collection = workspace.collection(existing) if existing else None
        blocks = _blocks(offered, collection)
    if blocks:
        with left:
            offered, _ = _preview(str(source), None, None, blocks)
    with panel:
        options = _options(offered, collection)
        options |= {"source": str(source), "blocks": blocks}
    with left:
        preview, warnings = _preview(
            str(source), options["modalities"], options["embeddings"], blocks
        )
        top, is_as_seen = st.container(), True
        if collection:
            is_as_seen, warnings = _compare(collection, options)
        else:
            draw("preview", *_understood(preview))
        draw("offers", *map(_offer, preview.offers))
        if warnings:
            with top:
                draw("warnings", *(text(one, "warning") for one in warnings))
    with panel:
        if not existing or options["modalities"]:
            st.caption(_cost(preview))
        if _is_confirmed(name, existing is not None, options["modalities"] != []):
            if is_as_seen:
                name = existing or name
                start_job(workspace.jobs, "import", f"Importing {name}", name, **options)
            st.warning("The differences have changed since you looked. Check them again.")


def _is_confirmed(name: str, exists: bool, has_modalities: bool) -> bool:
    if exists:
        st.caption("A collection has this name. Nothing changes in it until you apply.")
    if not (is_valid := bool(_NAME.fullmatch(name))):
        st.error("Give a name that a folder could have.")
    return st.button(
        "Apply these changes" if exists else "Start import",
        type="primary",
        width="stretch",
        disabled=not (is_valid and has_modalities),
        on_click=_differences.clear,  # The source may have been edited meanwhile.
    )


def _compare(collection: Collection, options: dict[str, Any]) -> tuple[bool, list[str]]:
    """Show the differences. Returns whether they are those last shown, and any warnings."""
    asked = {name: options[name] for name in ("source", "positives_only", "embeddings", "blocks")}
    found, warnings = _differences(str(collection.path), collection.revision, **asked)
    show_differences(found)
    seen, st.session_state["differences"] = st.session_state.get("differences"), found
    return seen is found or (seen is not None and seen.listing() == found.listing()), warnings


def _takes_paths() -> bool:
    return access.current().folders != ()


def _typed_source() -> tuple[Path | None, str]:
    folders = access.current().folders
    hint = (
        f"Within {', '.join(map(str, folders))}" if folders else "~/videos, or ~/videos/items.csv"
    )
    if not (
        typed := unquoted(st.text_input("Folder, table or zip", placeholder=hint, key="source"))
    ):
        return None, ""
    path = access.chosen_path(typed)
    return path, path.parent.name if path.stem in ("items", "input") else path.stem


def _source(workspace: Workspace) -> tuple[Path | None, str]:
    """The chosen source, and a name for its collection."""
    ways = [_PATH] * _takes_paths() + [_FILES, _FOLDER]
    way = st.segmented_control(
        "Source",
        ways,
        default=ways[0],
        key="way",
        required=True,
        label_visibility="collapsed",
    )
    if way == _PATH:
        return _typed_source()
    files = st.file_uploader(
        "A zip, or media files with their table" if way == _FILES else "A folder",
        accept_multiple_files=True if way == _FILES else "directory",
    )
    if not files:
        return None, ""
    identity, stored = st.session_state.get("upload", (None, None))
    if identity != (current := [file.file_id for file in files]) or not stored.exists():
        stored = store_upload(workspace.path, {file.name: file for file in files})
        st.session_state["upload"] = current, stored
    first = Path(files[0].name)
    if len(first.parts) > 1:
        return stored, first.parts[0]
    return stored, first.stem if len(files) == 1 else "uploads"


@st.cache_resource(ttl=30, max_entries=8, show_spinner="Reading the source…")
def _preview(
    source: str, modalities: list[str] | None, embeddings: str | None, blocks: str | None
) -> tuple[SourcePreview, list[str]]:
    with collected_warnings() as warnings:
        return preview_source(source, modalities, embeddings=embeddings, blocks=blocks), warnings


@st.cache_resource(ttl=30, max_entries=8, show_spinner="Comparing it with the collection…")
def _differences(
    collection: str, revision: Hashable, **asked: Any
) -> tuple[Differences, list[str]]:
    with collected_warnings() as warnings:
        found = label_differences(collection=collection, **asked)
        return found, warnings


def _understood(preview: SourcePreview) -> list[Block | None]:
    rows = [
        row(
            text(column.name, "name"),
            column.role,
            box("wrap.examples", *(badge(one, help=one) for one in column.examples)),
        )
        for column in preview.columns[:_MOST_COLUMNS]
    ]
    missing = f"{count(preview.n_missing_files, 'file')} not found, such as "
    missing += ", ".join(preview.missing_files)
    return [
        figures(
            (f"{preview.n_items:,}", "items"),
            (f"{preview.n_classes:,}", "classes"),
            (f"{preview.n_attributes:,}", "attributes"),
        ),
        text(missing, "problem") if preview.n_missing_files else None,
        table(["Column", "Understood as", "Examples"], rows),
        more(len(preview.columns), _MOST_COLUMNS),
    ]


def _blocks(offered: SourcePreview, existing: Collection | None) -> str | None:
    """Asked for a MATLAB file, unless the collection knows them."""
    if not offered.blocks or (existing and existing.manifest.blocks):
        return None
    typed = st.text_input(
        f"Blocks of the {sum(offered.blocks.values()):,} columns",
        placeholder="name=columns, name=columns, …",
        help=f"Each modality and its width, in order. USAA's are believed to be `{USUAL_BLOCKS}`.",
    )
    return typed.strip() or None


def _options(offered: SourcePreview, existing: Collection | None) -> dict[str, Any]:
    """Arguments of `import_source`. None leaves the choice to it."""
    names = [one for one in offered.modalities if not existing or one not in existing.modalities]
    modalities = default = [] if existing else names
    if names:
        label = "Modalities to add" if existing else "Modalities"
        modalities = st.multiselect(label, names, default, lambda name: modality_look(name).name)
    language = None
    if offered.language:
        language = st.selectbox(
            "Language of the text",
            LANGUAGES,
            None,
            format_func=str.capitalize,
            placeholder="As it is" if existing else f"{offered.language.capitalize()} (detected)",
            help="It decides the stemmer and the stop words.",
        )
    embeddings = st.text_input(
        "Embeddings of your own",
        placeholder="Optional: an npz or Parquet file"
        if _takes_paths()
        else "Upload them as embeddings.npz",
        help="Vectors with the items' ids become a modality. To upload them, name the file "
        "embeddings.npz or embeddings.parquet and put it beside the table.",
        disabled=not _takes_paths(),
    )
    positives_only = st.toggle(
        "The attribute lists are incomplete",
        help="For social tags: an attribute that an item's list leaves out is unknown, not absent.",
    )
    return {
        "modalities": None if modalities == default else modalities,
        "language": language,
        "embeddings": unquoted(embeddings) or None,
        "positives_only": positives_only,
    }


def _cost(preview: SourcePreview) -> str:
    cost = f"About {duration(preview.seconds)}, and {size(preview.n_bytes)} of disk."
    slowest = f" Most of that time is for {modality_look('dino').name} (DINOv2), without a GPU."
    return cost + slowest * ("dino" in preview.modalities)


def _offer(offer: Offer) -> Block:
    look = modality_look(offer.modality)
    return box(
        "card.offer",
        box("wrap", modality_badge(offer.modality), text("Not installed", "note")),
        text(offer.brings),
        box(
            "wrap",
            text("To get it, run", "note"),
            badge(offer.command),
            text("and start the app again.", "note"),
        ),
        colour=look.colour,
    )
