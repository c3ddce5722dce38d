import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from swarmtext.backends import choose_backend
from swarmtext.topics.linkage import average_linkage


def test_linkage_matches_the_cpu_in_any_blocks(gpu):
    rows = normalize(sparse.random(300, 200, 0.03, "csr", np.float32, random_state=0))
    expected = average_linkage(rows, 0.2, choose_backend("cpu"))
    assert 1 < len(set(expected)) < 150
    for cells in (gpu.block_cells, 500):
        gpu.block_cells = cells
        assert adjusted_rand_score(expected, average_linkage(rows, 0.2, gpu)) > 0.95
