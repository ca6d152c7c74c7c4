import subprocess
import sys

import numpy as np
import pytest
from numba import njit

from lab import reference
from sketchid.shard import kernels


@pytest.mark.parametrize("name", ["vnni", "avx2", "plain"])
@pytest.mark.parametrize("tiled", [False, True])
def test_each_kernel_gives_the_plain_dot_product(name, tiled):
    if name not in kernels.AVAILABLE:
        pytest.skip(f"this processor has no {name}")
    single, tile, width = kernels.AVAILABLE[name]
    kernel, width = (tile, width) if tiled else (single, 1)

    @njit
    def run(codes, probes, chosen, dots):
        for start in range(0, len(chosen), width):
            kernel(codes, 1, 0, probes, chosen, start, len(chosen), dots)

    rng = np.random.default_rng(0)
    for size in 16, 256, 512:
        templates = rng.integers(0, 256, (2, kernels.BLOCK_ROWS, size), np.uint8)
        templates[1, 0] = 255  # with the extreme weights, the sums that would overflow first
        probes = [b"\x7f" * 2 * size, b"\x80" * 2 * size, *(rng.bytes(2 * size) for _ in range(7))]
        codes = templates.view(np.uint32).swapaxes(1, 2).copy()
        dots = np.zeros((len(probes), kernels.BLOCK_ROWS), np.int32)
        run(codes, kernels.arrange(probes), rng.permutation(8).astype(np.uint64), dots)
        assert dots[:8].tolist() == [
            [reference.dot(probe, row.tobytes()) for row in templates[1]] for probe in probes[:8]
        ]
        assert not dots[8].any()


def test_a_warm_start_compiles_nothing(model):
    script = """if True:
        import pathlib, sys
        from numba.core import event
        from sketchid.face.extract import Extractor
        from sketchid.face.synthetic.people import draw_person
        from sketchid.shard.index import warm_up
        with event.install_recorder("numba:compile") as compiled:
            warm_up()
            extractor = Extractor(pathlib.Path(sys.argv[1]).read_bytes())
            extractor.warm_up()
            extractor.model.probe(extractor.find(draw_person(0, 0).sketch).face)
        print(len(compiled.buffer))
    """
    runs = [subprocess.check_output([sys.executable, "-c", script, model]) for _ in range(2)]
    assert int(runs[1]) == 0
