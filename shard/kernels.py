"""The dot products of a probe with one block of templates, in the processor's best instructions.

A block is (groups, 64 rows) uint32: four bytes of each row lie side by side, so one vector holds
the same dimensions of many rows and no sum runs across a vector. A probe is (groups, 2, 4) int8:
for each group, the weights of the bytes' low halves and then those of their high halves.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

BLOCK_ROWS = 64
GROUP_BYTES = 4
LINE_BYTES = 64
PREFETCH_GROUPS = 16

Block = NDArray[np.uint32]

I8, I16, I32 = ir.IntType(8), ir.IntType(16), ir.IntType(32)
# (builder, sums, codes, weights): adds each four unsigned codes, weighted, to their 32-bit sum.
MultiplyAdd = Callable[[Any, Any, Any, Any], Any]


def arrange(probe: bytes) -> NDArray[np.int8]:
    """One weight for each code, in the order that the kernels read them."""
    return np.frombuffer(probe, np.int8).reshape(-1, GROUP_BYTES, 2).swapaxes(1, 2).copy()


@njit(cache=True, nogil=True)
def plain_dots(block: Block, _: Block, probe: NDArray[np.int8], dots: NDArray[np.int32]) -> None:
    """The reference for the vector kernels, and the kernel of processors that have none."""
    dots[:] = 0
    for group in range(len(block)):
        for half in range(2):
            first, second, third, fourth = probe[group, half]
            for row in range(len(dots)):
                word = block[group, row] >> 4 * half
                dots[row] += (
                    (word & 15) * first
                    + (word >> 8 & 15) * second
                    + (word >> 16 & 15) * third
                    + (word >> 24 & 15) * fourth
                )


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _vnni(builder: Any, sums: Any, codes: Any, weights: Any) -> Any:
    return _call(builder, "llvm.x86.avx512.vpdpbusd.512", sums.type, sums, codes, weights)


def _avx2(builder: Any, sums: Any, codes: Any, weights: Any) -> Any:
    # 2 x 15 x 128 is far from where pmaddubsw saturates.
    pairs = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", ir.VectorType(I16, 16), codes, weights)
    ones = ir.Constant(pairs.type, [1] * 16)
    return builder.add(sums, _call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, ones))


def _vector_kernel(lanes: int, multiply_add: MultiplyAdd) -> Any:
    """A kernel like `plain_dots` that also prefetches `following`, the next block to be scanned."""
    words, octets = ir.VectorType(I32, lanes), ir.VectorType(I8, 4 * lanes)
    vectors = BLOCK_ROWS // lanes

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block, following, probe, dots = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        groups = builder.extract_value(block.shape, 0)

        def at(array: Any, index: Any, stride: int, offset: int, kind: Any) -> Any:
            """A pointer to the `kind` that is index * stride + offset bytes into the array."""
            start = builder.add(builder.mul(index, index.type(stride)), index.type(offset))
            return cgutils.pointer_add(builder, array, start, kind.as_pointer())

        def broadcast(group: Any, half: int) -> Any:
            word = builder.load(at(probe.data, group, 8, 4 * half, I32), align=1)
            single = builder.insert_element(words(None), word, I32(0))
            return builder.bitcast(builder.shuffle_vector(single, single, words(None)), octets)

        sums = [cgutils.alloca_once_value(builder, words(None)) for _ in range(vectors)]
        with cgutils.for_range(builder, groups) as loop:
            ahead = builder.add(loop.index, groups.type(PREFETCH_GROUPS))
            inside = builder.icmp_signed("<", ahead, groups)
            source = builder.select(inside, block.data, following.data)
            ahead = builder.select(inside, ahead, builder.sub(ahead, groups))
            for offset in range(0, BLOCK_ROWS * GROUP_BYTES, LINE_BYTES):
                line = at(source, ahead, BLOCK_ROWS * GROUP_BYTES, offset, I8)
                _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, I32(0), I32(3), I32(1))
            low, high = broadcast(loop.index, 0), broadcast(loop.index, 1)
            for index, total in enumerate(sums):
                start = at(
                    block.data, loop.index, BLOCK_ROWS * GROUP_BYTES, 4 * lanes * index, octets
                )
                codes = builder.load(start, align=1)
                lows = builder.and_(codes, octets([15] * octets.count))
                highs = builder.lshr(codes, octets([4] * octets.count))
                added = multiply_add(builder, builder.load(total), lows, low)
                builder.store(multiply_add(builder, added, highs, high), total)
        for index, total in enumerate(sums):
            out = at(dots.data, groups.type(index), 4 * lanes, 0, words)
            builder.store(builder.load(total), out, align=1)

    @intrinsic
    def kernel(_: Any, block: Any, following: Any, probe: Any, dots: Any) -> Any:
        return types.void(block, following, probe, dots), generate

    return kernel


def _available() -> dict[str, Any]:
    """The best first. Numba's cache is keyed by the same features, so it never mixes them up."""
    features = set(cpu_target.target_context.codegen().magic_tuple()[2].split(","))
    kernels = (
        ("vnni", {"+avx512vnni", "+avx512bw"}, _vector_kernel(16, _vnni)),
        ("avx2", {"+avx2"}, _vector_kernel(8, _avx2)),
        ("plain", set[str](), plain_dots),
    )
    return {name: kernel for name, needs, kernel in kernels if needs <= features}


AVAILABLE = _available()
KERNEL, block_dots = next(iter(AVAILABLE.items()))
