"""How each attribute's words are divided among the modalities."""

import pandas as pd
import plotly.graph_objects as go

from semilatent.figures.style import literal, modality_look


def _ink(colour: str) -> str:
    """Black or white, whichever has more contrast with the colour."""
    red, green, blue = ((byte / 255) ** 2.2 for byte in bytes.fromhex(colour[1:]))
    return "black" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 else "white"


def shares_figure(table: pd.DataFrame) -> go.Figure:
    """Stacked bars, from a table of attributes by modalities whose rows sum to 1."""
    rows, bars = list(range(len(table))), []
    for modality, shares in table.items():
        look = modality_look(modality)
        name = literal(look.name)
        bars.append(
            go.Bar(
                x=shares.tolist(),
                y=rows,
                orientation="h",
                name=name,
                marker={"color": look.colour},
                text=[f"{name} {share:.0%}" if share >= 0.1 else "" for share in shares],
                textposition="inside",
                textfont={"color": _ink(look.colour)},
                hovertemplate="%{x:.0%}",
            )
        )
    names = [literal(name) for name in table.index]
    layout = {
        "barmode": "stack",
        "height": 90 + 26 * len(table),
        "xaxis": {"tickformat": ".0%", "range": [0, 1], "fixedrange": True},
        "yaxis": {"tickvals": rows, "ticktext": names, "range": [len(rows) - 0.5, -0.5]},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1, "traceorder": "normal"},
        "margin": {"l": 0, "r": 0, "t": 30, "b": 0},
    }
    return go.Figure(bars, layout).update_yaxes(automargin=True, fixedrange=True, showgrid=False)
