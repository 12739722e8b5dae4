"""How the extractors' loops are compiled.

Each is compiled on the first import after installing, so they stay few and plain: no array is
made or sliced in them.
"""

import numba

compiled = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
