"""Add, rename, merge and retire attributes and classes, and move subsets in and out as lists."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.exporting import import_subset, subset_list
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import (
    Action,
    Block,
    badge,
    box,
    draw,
    empty,
    row,
    table,
    text,
)
from semilatent_dashboard.components.controls import button, field, menu
from semilatent_dashboard.components.desk import Desk, header
from semilatent_dashboard.components.labels import support_bar
from semilatent_dashboard.components.read_only import is_read_only
from semilatent_dashboard.components.wording import code, count
from semilatent_dashboard.context import Context

_PAGE, _MOST_NAMES = 30, 60
_BEGINNINGS = {
    "attribute": "Add one here, or promote a discovered topic.",
    "class": "Add some here, or name them as you label items under Correct.",
}
_RULES = {
    "attribute": "A merged attribute is present wherever either was. A new one starts unknown.",
    "class": "Merged classes share their items. The items of a retired class become unlabelled.",
}


def show(context: Context, catalogue: Catalogue) -> None:
    header(
        context, "Classes and attributes", "Your source files stay as they are. All can be undone."
    )
    view = frame.tabs("edit", "Attributes", "Classes", "Subsets", "History")
    if view == "Subsets":
        _subsets(catalogue.collection)
    elif view == "History":
        Desk(context, "ontology").history()
    elif view == "Attributes":
        support = {name: support_bar(*n) for name, *n in catalogue.attribute_counts().itertuples()}
        _editor(Desk(context, "ontology"), "attribute", support)
    else:
        sizes = catalogue.class_counts()
        items = {name: text(f"{sizes.get(name, 0):,}") for name in catalogue.labels.class_names}
        _editor(Desk(context, "ontology"), "class", items)


def _editor(desk: Desk, kind: str, items: dict[str, Block]) -> None:
    names = sorted(items, key=str.casefold)
    pager = frame.Pager(kind, len(names), _PAGE, desk.reviewer.collection.name)
    rows = [
        row(
            field(f"Rename {name}", name, {"do": "rename", "name": name}),
            items[name],
            menu(
                "Merge into…", ((n, n) for n in names if n != name), {"do": "merge", "name": name}
            ),
            button("Retire", {"do": "retire", "name": name}),
        )
        for name in names[pager.rows]
    ]
    adding = field(f"Add a new {kind}", "", {"do": "add", "after": len(names)}, key="n")
    nothing = empty("sell", f"There is no {kind} yet", _BEGINNINGS[kind])
    desk.draw(
        partial(_edit, desk, kind),
        desk.status(adding),
        text(f"Type a name and press Enter. {_RULES[kind]}", "note"),
        table(["Name", "Items", "", ""], rows) if rows else nothing,
    )
    pager.controls()


def _edit(desk: Desk, kind: str, action: Action) -> None:
    one = desk.reviewer
    add, rename, merge, retire = {
        "attribute": (
            one.add_attribute,
            one.rename_attribute,
            one.merge_attributes,
            one.retire_attribute,
        ),
        "class": (one.add_class, one.rename_class, one.merge_classes, one.retire_class),
    }[kind]
    if action["do"] == "add":
        add(action["value"])
    elif action["do"] == "rename" and action["value"] != action["name"]:
        rename(action["name"], action["value"])
    elif action["do"] == "merge":
        merge(action["name"], action["value"])
    elif action["do"] == "retire":
        retire(action["name"])


def _subsets(collection: Collection) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with right, st.form("list", clear_on_submit=True):
        _import_list(collection)
    with left:
        about = "Choices of attributes to train with. Save one under Ontology and training."
        saved = collection.subsets()
        draw(
            "subsets", text(about, "note") if saved else empty("checklist", "No subset yet", about)
        )
        for place, (name, attributes) in enumerate(saved.items()):
            with st.container(border=True):
                title = text(f"{name} · {count(len(attributes), 'attribute')}", "name")
                draw(f"subset-{place}", title, box("wrap", *map(badge, attributes[:_MOST_NAMES])))
                with st.container(horizontal=True):
                    listed, file = subset_list(collection, name), f"{name}.txt"
                    st.download_button("Export the list", listed, file, key=f"export-{place}")
                    delete = partial(collection.delete_subset, name)
                    st.button(
                        "Delete", key=f"delete-{place}", on_click=delete, disabled=is_read_only()
                    )


def _import_list(collection: Collection) -> None:
    upload = st.file_uploader("A list with one attribute a line", max_upload_size=1)
    name = st.text_input("Subset's name", placeholder="The file's name")
    if not st.form_submit_button("Import the list", disabled=is_read_only()) or upload is None:
        return
    name = name.strip() or Path(upload.name).stem
    if name in collection.subsets():
        frame.problem(f"There is a subset {name!r} already. Delete it, or give another name.")
        return
    with TemporaryDirectory() as folder:
        (path := Path(folder, "list.txt")).write_bytes(upload.getvalue())
        try:
            unknown = import_subset(collection, name, path)
        except SemilatentError as error:
            frame.problem(error)
            return
    if unknown:
        st.warning(
            f"Left out, since they are not attributes: {code(', '.join(unknown[:_MOST_NAMES]))}"
        )
