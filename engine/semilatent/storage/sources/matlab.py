"""The variables of a MATLAB file, of version 7.3 (HDF5) or earlier, in one form."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from semilatent.storage import limits
from semilatent.storage.files import parsing

Variable = Any  # A matrix of numbers, dense or sparse and shaped as in MATLAB, or a list of texts


def read_variables(path: Path, names: Collection[str]) -> dict[str, Variable]:
    """Those of the named variables that the file has."""
    import h5py
    from scipy.io.matlab import MatReadError

    with parsing(path, "a MATLAB file", MatReadError):
        if not h5py.is_hdf5(path):
            return _read_classic(path, names)
        with h5py.File(path, "r", locking=False) as file:
            return {name: _from_hdf5(_member(file, name)) for name in names if name in set(file)}


def _check_size(shape: tuple[int, ...]) -> None:
    limits.check("numbers in a MATLAB variable", math.prod(shape), limits.NUMBERS_AT_ONCE)


def _read_classic(path: Path, names: Collection[str]) -> dict[str, Variable]:
    from scipy.io import loadmat, whosmat

    for name, shape, kind in whosmat(path):
        if name in names and kind != "sparse":
            _check_size(shape)
    stored = loadmat(path, variable_names=list(names), spmatrix=False)
    return {name: _from_classic(stored[name]) for name in names if name in stored}


def _sound(matrix: Any) -> sparse.csc_array:
    matrix = sparse.csc_array(matrix)
    matrix.check_format(full_check=True)
    return matrix


def _from_classic(value: Any) -> Variable:
    if sparse.issparse(value):
        return _sound(value)
    if value.dtype.kind == "O":
        return [_as_text(_from_classic(cell)) for cell in value.ravel()]
    return [row.strip() for row in value.ravel().tolist()] if value.dtype.kind == "U" else value


def _member(group: Any, name: str) -> Any:
    import h5py

    if not isinstance(group.get(name, getlink=True), h5py.HardLink):
        raise ValueError(f"{name!r} is missing, or is a link")
    return group[name]


def _contents(dataset: Any) -> np.ndarray:
    """HDF5 can keep an array in other files, which MATLAB never does."""
    if dataset.external or dataset.is_virtual:
        raise ValueError(f"{dataset.name!r} is kept in another file")
    _check_size(dataset.shape)
    return np.asarray(dataset[()]).T


def _from_hdf5(node: Any, is_cell: bool = False) -> Variable:
    if "MATLAB_sparse" in node.attrs:
        ends = _contents(_member(node, "jc"))
        shape = int(node.attrs["MATLAB_sparse"]), len(ends) - 1
        if not ends[-1]:
            return sparse.csc_array(shape)
        values, rows = (_contents(_member(node, part)) for part in ("data", "ir"))
        return _sound(sparse.csc_array((values, rows.astype(int), ends.astype(int)), shape))
    if not hasattr(node, "dtype"):
        raise ValueError(f"{node.name!r} is a structure")
    if node.attrs.get("MATLAB_empty"):
        return np.zeros((0, 0))
    values = _contents(node)
    if values.dtype.kind == "O" and not is_cell:
        return [_as_text(_from_hdf5(node.file[cell], is_cell=True)) for cell in values.ravel()]
    if node.attrs.get("MATLAB_class") in (b"char", "char"):
        rows = np.atleast_2d(values).astype("<u2")
        return [row.tobytes().decode("utf-16-le", "replace").strip() for row in rows]
    return values


def _as_text(cell: Variable) -> str:
    return " ".join(as_texts(cell))


def as_texts(value: Variable) -> list[str]:
    """Numbers are written as people would write them, and NaN is a blank."""
    if isinstance(value, list):
        return value
    numbers = as_numbers(value).ravel().tolist()
    return ["" if math.isnan(number) else f"{number:.15g}" for number in numbers]


def as_numbers(value: Variable) -> np.ndarray:
    """A dense matrix of float64. It is empty for what holds no numbers."""
    if isinstance(value, list) or value.dtype.kind not in "biuf":
        return np.zeros((0, 0))
    _check_size(value.shape)
    return np.atleast_2d(value.toarray() if sparse.issparse(value) else value).astype(float)
