"""Experiments."""

import streamlit as st


def show(*given: object) -> None:
    st.title("Experiments", anchor=False)
