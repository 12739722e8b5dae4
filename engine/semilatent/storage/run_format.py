"""Nested dataclasses of arrays as JSON and npz, with no pickle.

Types come from the dataclasses' annotations, never from the file, so no file can name code to run.
A field that a file lacks takes its default, which is how later releases add one.
"""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from scipy import sparse

from semilatent.storage.files import read_arrays, write_arrays

Record = TypeVar("Record")


def flatten(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """`value` as JSON, with its arrays moved to `arrays`."""
    if value is None or isinstance(value, str):  # a million ids come this way
        return value
    if isinstance(value, np.ndarray):
        arrays[key := f"array{len(arrays)}"] = value
        return key
    if sparse.issparse(value):
        return [flatten([value.data, value.indices, value.indptr], arrays), value.shape]
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: flatten(part, arrays) for key, part in value.items()}
    if isinstance(value, list):
        return [flatten(part, arrays) for part in value]
    return value.item() if isinstance(value, np.generic) else value


def rebuild(kind: Any, value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The inverse of `flatten`, for a value annotated as `kind`."""
    if value is None or kind in (list[str], list[str | None]):
        return value
    options = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    if np.ndarray in options:
        if isinstance(value, str):
            return arrays[value]
        return sparse.csr_array(tuple(arrays[key] for key in value[0]), shape=value[1])
    kind = options[0]
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{key: rebuild(hints[key], part, arrays) for key, part in value.items()})
    if get_origin(kind) is dict:
        return {key: rebuild(get_args(kind)[1], part, arrays) for key, part in value.items()}
    if get_origin(kind) is list and isinstance(value, list):
        return [rebuild(get_args(kind)[0], part, arrays) for part in value]
    return value


def write_record(path: Path, record: Any) -> None:
    arrays: dict[str, np.ndarray] = {}
    outline = json.dumps(flatten(record, arrays)).encode()
    write_arrays(path, arrays | {"outline": np.frombuffer(outline, np.uint8)})


def read_record(path: Path, kind: type[Record]) -> Record:
    arrays = read_arrays(path)
    return rebuild(kind, json.loads(arrays["outline"].tobytes()), arrays)
