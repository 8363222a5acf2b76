"""The weighted cross-products of a sparse matrix's columns, some of which may be full."""

import numpy as np
from scipy.sparse import block_array, csr_array

from drawbridge.samplers.arrays import Floats

FULL_SHARE = 0.25
"""A column with entries in more of the rows is multiplied densely, which takes a twentieth of the time for each."""


class CrossProducts:
    def __init__(self, matrix: csr_array) -> None:
        is_full = np.bincount(matrix.indices, minlength=matrix.shape[1]) > FULL_SHARE * matrix.shape[0]
        self._full, self._sparse = matrix[:, is_full].toarray(), matrix[:, ~is_full]
        self._transposed = self._sparse.T.tocsr()
        self._order = np.argsort(np.argsort(is_full, kind="stable"))

    def weighted(self, weights: Floats) -> csr_array:
        left = self._transposed
        left = csr_array((left.data * weights[left.indices], left.indices, left.indptr), left.shape)
        across, corner = csr_array(left @ self._full), csr_array((self._full.T * weights) @ self._full)
        products = block_array([[left @ self._sparse, across], [across.T, corner]], format="csr")
        return csr_array(products[self._order][:, self._order])
