"""New classes."""

import streamlit as st


def show(*given: object) -> None:
    st.title("New classes", anchor=False)
