#!/bin/sh
# Installs swarmtext into a new virtual environment and warms its compiled CPU kernels.
# Usage: NUMBA_CACHE_DIR=FOLDER sh install.sh SOURCE ENVIRONMENT EXTRAS
set -eu
source=$(realpath "$1")
environment=$(realpath -m "$2")
extras=$3
: "${NUMBA_CACHE_DIR:?must name the folder for the compiled kernels}"

python3 -m venv "$environment"
"$environment/bin/pip" install --no-cache-dir "${source}[$extras]"

# The Numba that cuML pins checks its cache against the sources' exact times, and a layer keeps only whole seconds.
touch -d "@$(date +%s)" "$environment"/lib/python3*/site-packages/swarmtext/backends/cpu/*.py

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$environment/bin/swarmtext" demo --backend cpu --out demo
# The sample is too small to reach the kernels for large inputs.
"$environment/bin/python" - <<'PYTHON'
import numpy as np
from scipy import sparse

from swarmtext.backends.cpu.linear import solve_linear
from swarmtext.backends.cpu.masks import fill_deviations, fill_ratios, masked_scores
from swarmtext.backends.cpu.products import sparse_products
from swarmtext.backends.cpu.smo import finish_by_pairs

identity = sparse.eye(2, format="csr", dtype=np.float32)
masks = np.ones((1, 2), bool)
sparse_products(identity, identity)
masked_scores(fill_ratios, identity, masks, identity.data, identity.data, np.float32(1))
masked_scores(fill_deviations, identity, masks, identity.data)
solve_linear(identity, identity > 0, masks[0], np.ones((2, 2), np.float32))
finish_by_pairs(identity.toarray(), *np.zeros((3, 2), np.float32), 1e-3, 1)
PYTHON
"$environment/bin/swarmtext" doctor

# Whichever user runs the image must be able to add kernels for another processor.
chmod -R a+rwX "$NUMBA_CACHE_DIR"
