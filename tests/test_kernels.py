import numpy as np
import pytest
from numba import njit

from lab import reference
from sketchid.shard import kernels


@pytest.mark.parametrize("name", ["vnni", "avx2", "plain"])
@pytest.mark.parametrize("template_bytes", [4, 256, 512])
def test_each_kernel_gives_the_plain_dot_product(name, template_bytes):
    if name not in kernels.AVAILABLE:
        pytest.skip(f"this processor has no {name}")
    kernel = kernels.AVAILABLE[name]
    run = njit(lambda block, probe, dots: kernel(block, block, probe, dots))
    rng = np.random.default_rng(0)
    templates = rng.integers(0, 256, (kernels.BLOCK_ROWS, template_bytes), np.uint8)
    templates[0] = 255  # with the extreme weights, the sums that would saturate first
    block = np.ascontiguousarray(templates.view(np.uint32).T)
    for weight in None, 127, -128:
        probe = rng.integers(-128, 128, 2 * template_bytes, np.int8)
        probe[:] = weight or probe
        dots = np.empty(kernels.BLOCK_ROWS, np.int32)
        run(block, kernels.arrange(probe.tobytes()), dots)
        assert dots.tolist() == [reference.dot(probe.tobytes(), row.tobytes()) for row in templates]
