"""A user's npz file. NumPy reads only whole arrays, and trusts their headers."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np

from semilatent.storage import limits
from semilatent.storage.files import parsing


class Arrays(np.lib.npyio.NpzFile):
    zip: ZipFile

    def shape(self, name: str) -> tuple[int, ...]:
        with self._opened(name) as (_, shape, _, _):
            return shape

    def whole(self, name: str) -> np.ndarray:
        limits.check(f"numbers in {name!r}", math.prod(self.shape(name)), limits.NUMBERS_AT_ONCE)
        array = self[name]
        if array.dtype.kind == "U":  # NumPy takes any number for a character.
            array.astype(array.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
        return array

    def pieces(self, name: str, lengths: Iterable[int]) -> Iterator[np.ndarray]:
        """An array's rows in order, so many at a time."""
        with self._opened(name) as (member, shape, by_column, dtype):
            if by_column and len(shape) > 1:
                yield from np.split(self.whole(name), np.cumsum(list(lengths))[:-1])
                return
            for length in lengths:
                content = member.read(length * math.prod(shape[1:]) * dtype.itemsize)
                yield np.frombuffer(content, dtype).reshape(length, *shape[1:])

    @contextmanager
    def _opened(self, name: str) -> Iterator[tuple[IO[bytes], tuple[int, ...], bool, np.dtype]]:
        """The file at its first value, the shape, whether columns come first, and the type."""
        with self.zip.open(f"{name}.npy") as member:
            if np.lib.format.read_magic(member) == (1, 0):
                shape, by_column, dtype = np.lib.format.read_array_header_1_0(member)
            else:
                shape, by_column, dtype = np.lib.format.read_array_header_2_0(member)
            if dtype.hasobject:
                raise ValueError(
                    f"{name!r} holds Python objects. Save text as np.array(ids, str), and a "
                    "sparse matrix with scipy.sparse.save_npz."
                )
            if math.prod(shape) * max(1, dtype.itemsize) > self.zip.getinfo(member.name).file_size:
                raise ValueError(f"{name!r} is cut short.")
            yield member, shape, by_column, dtype


@contextmanager
def opened_arrays(path: Path) -> Iterator[Arrays]:
    with parsing(path, "NumPy arrays"), path.open("rb") as file, Arrays(file) as arrays:
        n_bytes = sum(member.file_size for member in arrays.zip.infolist())
        limits.check(f"bytes in {path.name}", n_bytes, limits.HISTOGRAM_BYTES)
        yield arrays
