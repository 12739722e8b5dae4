"""The form that previews a source and imports it."""

import re
from pathlib import Path

import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.figures.style import modality_look
from semilatent.storage.names import fold
from semilatent.workflows.importing import SourcePreview, preview_source
from semilatent.workflows.uploads import store_upload
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import (
    Block,
    badge,
    box,
    draw,
    figures,
    row,
    table,
    text,
)
from semilatent_dashboard.components.jobs import start_job
from semilatent_dashboard.components.wording import count, duration, size
from semilatent_dashboard.workspace import Workspace

_PATH, _FILES, _FOLDER = "From a path", "Upload files", "Upload a folder"
_FORMS = {
    "Class folders": "A subfolder of media for each class. A flat folder has no labels.",
    "A table": "CSV, xlsx or JSON Lines: a file column, and perhaps class, attributes and text.",
    "Histograms": "items.csv with counts.npz beside it, or a folder of LDA-C files.",
}
_MOST_COLUMNS = 60
_NAME = re.compile(r'[^.\s<>:"/\\|?*\x00-\x1f][^<>:"/\\|?*\x00-\x1f]{0,79}')


def import_form(workspace: Workspace) -> None:
    source, suggestion = _source(workspace)
    if source is None:
        cards = (box("card", text(name, "name"), text(how, "note")) for name, how in _FORMS.items())
        draw("forms", box("columns", *cards, width=220))
        return
    try:
        preview = _preview(str(source))
    except SemilatentError as error:
        frame.problem(error)
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        draw("preview", *_understood(preview))
    with right, st.container(border=True):
        _settings(workspace, source, suggestion, preview)


def _source(workspace: Workspace) -> tuple[Path | None, str]:
    """The chosen source, and a name for its collection."""
    way = st.segmented_control(
        "Source",
        [_PATH, _FILES, _FOLDER],
        default=_PATH,
        required=True,
        label_visibility="collapsed",
    )
    if way == _PATH:
        hint = "~/videos, or ~/videos/items.csv"
        typed = st.text_input("Folder, table or zip", placeholder=hint).strip().strip("\"'")
        path = Path(typed).expanduser().absolute()
        return path if typed else None, path.parent.name if path.stem == "items" else path.stem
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
    return stored, first.parts[0] if len(first.parts) > 1 else first.stem if len(
        files
    ) == 1 else "uploads"


@st.cache_resource(ttl=30, max_entries=8, show_spinner="Reading the source…")
def _preview(source: str) -> SourcePreview:
    return preview_source(source)


def _understood(preview: SourcePreview) -> list[Block | None]:
    rows = [
        row(
            text(column.name, "name"),
            column.role,
            box("wrap.examples", *map(badge, column.examples)),
        )
        for column in preview.columns[:_MOST_COLUMNS]
    ]
    missing = f"{count(preview.n_missing_files, 'file')} not found, such as "
    missing += ", ".join(preview.missing_files)
    more = len(preview.columns) - _MOST_COLUMNS
    return [
        figures(
            (f"{preview.n_items:,}", "items"),
            (f"{preview.n_classes:,}", "classes"),
            (f"{preview.n_attributes:,}", "attributes"),
        ),
        text(missing, "problem") if preview.n_missing_files else None,
        table(["Column", "Understood as", "Examples"], rows),
        text(f"And {count(more, 'more column')}.", "note") if more > 0 else None,
    ]


def _settings(workspace: Workspace, source: Path, suggestion: str, preview: SourcePreview) -> None:
    name = st.text_input("Collection name", suggestion.lstrip(".")).strip()
    existing = next((known for known in workspace.names() if fold(known) == fold(name)), None)
    modalities = st.multiselect(
        "Modalities",
        preview.modalities,
        preview.modalities,
        format_func=lambda modality: modality_look(modality).name,
        disabled=existing is not None,
    )
    positives_only = st.toggle(
        "The attribute lists are incomplete",
        help="For social tags: an attribute that an item's list leaves out is unknown, not absent.",
    )
    st.caption(f"About {duration(preview.seconds)}, and {size(preview.n_bytes)} of disk.")
    if existing:
        st.warning("A collection has this name. Importing adds what is new to it.")
    if not (is_valid := bool(_NAME.fullmatch(name))):
        st.error("Give a name that a folder could have.")
    label, is_ready = (
        "Add to it" if existing else "Start import",
        is_valid and (modalities or existing),
    )
    if st.button(label, type="primary", width="stretch", disabled=not is_ready):
        start_job(
            workspace.jobs,
            "import",
            f"Importing {existing or name}",
            existing or name,
            source=str(source),
            modalities=None if existing or modalities == preview.modalities else modalities,
            positives_only=positives_only,
        )
