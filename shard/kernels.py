"""The dot products of probes with one block of templates, in the processor's best instructions.

A block is (groups, 64 rows) uint32: four bytes of each row lie side by side, so one vector holds
the same dimensions of many rows and no sum runs across a vector. A probe is (groups, 2, 4) int8:
for each group, the weights of the bytes' low halves and then those of their high halves.

Every kernel takes the arguments of `plain_dots`. They are whole arrays and indices, since Numba
would count references to each view.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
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
GROUP_STRIDE = BLOCK_ROWS * GROUP_BYTES
LINE_BYTES = 64
# Probes that share one unpacking of the codes.
TILE = 4
# Groups in one turn of a kernel's loop. AVX2 sums 16 of their products, each up to 15 x 128, in
# 16 bits.
DEPTH = 4
TEMPLATE_MULTIPLE = DEPTH * GROUP_BYTES

I8, I16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))


def arrange(probes: Sequence[bytes]) -> NDArray[np.int8]:
    """One weight for each code, in the order that the kernels read them."""
    weights = np.frombuffer(b"".join(probes), np.int8)
    return weights.reshape(len(probes), -1, GROUP_BYTES, 2).swapaxes(2, 3).copy()


@njit(cache=True, nogil=True)
def plain_dots(
    codes: NDArray[np.uint32],
    block: int,
    following: int,
    probes: NDArray[np.int8],
    chosen: NDArray[np.uint64],
    start: int,
    stop: int,
    dots: NDArray[np.int32],
) -> None:
    """Fill the row of `dots` for the probe that `chosen[start]` names, of `stop` that are chosen.

    This is the reference for the vector kernels, and the kernel of processors that have none.
    They also prefetch the `following` block, and may take TILE probes from `start` on.
    """
    probe, sums = probes[chosen[start]], dots[chosen[start]]
    sums[:] = 0
    for group in range(len(probe)):
        words = codes[block, group]
        for half in range(2):
            weights = probe[group, half]
            first, second, third, fourth = weights[0], weights[1], weights[2], weights[3]
            for row in range(BLOCK_ROWS):
                word = np.int32(words[row] >> 4 * half)
                sums[row] += (
                    (word & 15) * first
                    + (word >> 8 & 15) * second
                    + (word >> 16 & 15) * third
                    + (word >> 24 & 15) * fourth
                )


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


@dataclass(frozen=True)
class Instructions:
    """`add` adds weighted codes to a running sum, which `finish` adds to the total."""

    needs: frozenset[str]
    lanes: int
    vectors: int  # of rows at once: as many as leave room in the registers for a tile's sums
    add: Callable[[Any, Any, Any, Any, Any], Any]
    finish: Callable[[Any, Any, Any], Any]


def _vnni_add(builder: Any, total: Any, running: Any, codes: Any, weights: Any) -> Any:
    sums = running or total
    return _call(builder, "llvm.x86.avx512.vpdpbusd.512", total.type, sums, codes, weights)


def _avx2_add(builder: Any, _: Any, running: Any, codes: Any, weights: Any) -> Any:
    pairs = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", ir.VectorType(I16, 16), codes, weights)
    sums = builder.add(running, pairs) if running else pairs
    # An empty instruction holds each sum in its place. LLVM would do a turn's multiplications
    # first and its additions after, for which 16 registers are too few.
    return builder.asm(ir.FunctionType(sums.type, [sums.type]), "", "=x,0", [sums], True)


def _avx2_finish(builder: Any, total: Any, running: Any) -> Any:
    ones = running.type([1] * 16)
    return builder.add(total, _call(builder, "llvm.x86.avx2.pmadd.wd", total.type, running, ones))


INSTRUCTIONS = {
    "vnni": Instructions(
        frozenset({"+avx512vnni", "+avx512bw"}), 16, 4, _vnni_add, lambda _, __, running: running
    ),
    "avx2": Instructions(frozenset({"+avx2"}), 8, 2, _avx2_add, _avx2_finish),
}


class _Emitter:
    """Writes `plain_dots` for `width` probes as LLVM's vector instructions."""

    def __init__(self, use: Instructions, width: int, builder: Any) -> None:
        self._use, self._width, self._builder = use, width, builder
        self._words, self._octets = ir.VectorType(I32, use.lanes), ir.VectorType(I8, 4 * use.lanes)
        self._vectors = use.vectors if width > 1 else BLOCK_ROWS // use.lanes
        self._strips = BLOCK_ROWS // use.lanes // self._vectors

    def kernel(self, *arguments: Any) -> None:
        """The block is taken in strips of as many rows as the registers hold sums for."""
        codes, block, following, probes, chosen, start, stop, dots = arguments
        builder, at, row, octets = self._builder, self._at, self._row, self._octets
        numbers = [builder.load(at(row(chosen, start), n, 8, I64)) for n in range(self._width)]
        turns = builder.udiv(builder.extract_value(codes.shape, 1), I64(DEPTH))
        ahead, step = self._prefetching(codes, block, following, start, stop)
        cells = itertools.product(range(self._width), range(self._vectors))
        totals = {cell: cgutils.alloca_once(builder, self._words) for cell in cells}
        with cgutils.for_range(builder, I64(self._strips)) as strip:
            rows = builder.mul(strip.index, I64(octets.count * self._vectors))
            for total in totals.values():
                builder.store(self._words(None), total)
            with cgutils.for_range(builder, turns) as turn:
                here = at(at(row(codes, block), rows), turn.index, DEPTH * GROUP_STRIDE)
                weights = [at(row(probes, number), turn.index, DEPTH * 8) for number in numbers]
                self._turn(here, weights, totals, ahead, step)
            for (probe, vector), total in totals.items():
                out = at(at(row(dots, numbers[probe]), rows), vector, octets.count, self._words)
                builder.store(builder.load(total), out, align=1)

    def _prefetching(self, codes: Any, block: Any, following: Any, start: Any, stop: Any) -> Any:
        """A variable with the first address to prefetch, and the step from each to the next.

        The calls for one block each take a share of the next, so that memory never idles. A lone
        probe is quicker looking only half a block ahead, which it can where the two are adjacent.
        """
        builder = self._builder
        size = builder.extract_value(codes.strides, 0)
        adjacent = builder.icmp_signed("==", builder.sub(following, block), I64(1))
        near = builder.and_(adjacent, builder.icmp_signed("==", stop, I64(1)))
        share = builder.udiv(builder.mul(size, start), stop)
        offset = builder.select(near, builder.sdiv(size, I64(-2)), share)
        ahead = cgutils.alloca_once_value(builder, self._at(self._row(codes, following), offset))
        return ahead, builder.udiv(builder.add(I64(LINE_BYTES * self._width - 1), stop), stop)

    def _turn(self, here: Any, weights: list[Any], totals: Any, ahead: Any, step: Any) -> None:
        """Add DEPTH groups of one strip to the totals."""
        builder, use, at = self._builder, self._use, self._at
        before = {cell: builder.load(total) for cell, total in totals.items()}
        running = dict.fromkeys(totals)
        for group in range(DEPTH):
            for _ in range(GROUP_STRIDE // LINE_BYTES // self._strips):
                line = builder.load(ahead)
                _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, I32(0), I32(3), I32(1))
                builder.store(at(line, step), ahead)
            first = at(here, group, GROUP_STRIDE)
            for cell, code, weight in self._factors(first, weights, group):
                running[cell] = use.add(builder, before[cell], running[cell], code, weight)
        for cell, total in totals.items():
            builder.store(use.finish(builder, before[cell], running[cell]), total)

    def _factors(self, first: Any, weights: list[Any], group: int) -> Iterator[Any]:
        """One group's unpacked codes and weights, each pair with the (probe, vector) of its sum.

        They are loaded as they are asked for, so that few need a register at once.
        """
        builder, at, octets = self._builder, self._at, self._octets
        for vectors in itertools.batched(range(self._vectors), self._use.vectors, strict=True):
            packed = [builder.load(at(first, n, octets.count, octets), align=1) for n in vectors]
            for half, (split, by) in enumerate(((builder.and_, 15), (builder.lshr, 4))):
                codes = [split(each, octets([by] * octets.count)) for each in packed]
                for probe, probe_weights in enumerate(weights):
                    weight = self._broadcast(at(probe_weights, 2 * group + half, 4, I32))
                    for vector, code in zip(vectors, codes, strict=True):
                        yield (probe, vector), code, weight

    def _at(self, pointer: Any, index: Any, stride: int = 1, kind: Any = I8) -> Any:
        """A pointer to the `kind` that is `index` strides of so many bytes further on."""
        builder = self._builder
        offset = builder.mul(I64(index) if isinstance(index, int) else index, I64(stride))
        moved = builder.gep(builder.bitcast(pointer, I8.as_pointer()), [offset])
        return builder.bitcast(moved, kind.as_pointer())

    def _row(self, array: Any, index: Any) -> Any:
        stride = self._builder.extract_value(array.strides, 0)
        return self._at(array.data, self._builder.mul(index, stride))

    def _broadcast(self, pointer: Any) -> Any:
        builder, zeros = self._builder, self._words(None)
        single = builder.insert_element(zeros, builder.load(pointer, align=1), I32(0))
        return builder.bitcast(builder.shuffle_vector(single, single, zeros), self._octets)


def _vector_kernel(use: Instructions, width: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arguments = (
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(signature.args, values, strict=True)
        )
        _Emitter(use, width, builder).kernel(*arguments)

    @intrinsic
    def kernel(_, codes, block, following, probes, chosen, start, stop, dots):  # type: ignore[no-untyped-def]
        return types.void(codes, block, following, probes, chosen, start, stop, dots), generate

    return kernel


def _available() -> dict[str, tuple[Any, Any, int]]:
    """The best first. Numba's cache is keyed by the same features, so it never mixes them up."""
    features = set(cpu_target.target_context.codegen().magic_tuple()[2].split(","))
    return {
        name: (_vector_kernel(use, 1), _vector_kernel(use, TILE), TILE)
        for name, use in INSTRUCTIONS.items()
        if use.needs <= features
    } | {"plain": (plain_dots, plain_dots, 1)}


AVAILABLE = _available()
KERNEL, (single_dots, tile_dots, WIDTH) = next(iter(AVAILABLE.items()))
