"""Launches in the emulator, on numpy arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

from . import _native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Argument: TypeAlias = "NDArray[Any] | np.generic | bytes | Lds | None"

Shape: TypeAlias = int | Sequence[int]


@dataclass(frozen=True)
class Lds:
    """An argument that points to `size` bytes of LDS."""

    size: int


@dataclass(frozen=True, kw_only=True)
class Report:
    """What a launch did. Instructions are counted once a wave, and cycles are modelled."""

    instructions: int
    cycles: int
    warnings: list[str]


@dataclass
class _Region:
    """Arrays that overlap, which must do so for the kernel too."""

    address: int
    contents: bytearray = field(default_factory=bytearray)
    # Each array as bytes, with its argument's number and its offset. The first is at offset 0.
    members: list[tuple[NDArray[np.uint8], int, int]] = field(default_factory=list)


def _regions(arrays: dict[int, NDArray[np.uint8]]) -> list[_Region]:
    regions: list[_Region] = []
    for address, index in sorted((it.ctypes.data, index) for index, it in arrays.items()):
        if not regions or address >= regions[-1].address + len(regions[-1].contents):
            regions.append(_Region(address))
        array, offset = arrays[index], address - regions[-1].address
        regions[-1].contents[offset : offset + array.size] = array.data
        regions[-1].members.append((array, index, offset))
    return regions


def _count(number: SupportsIndex, name: str) -> int:
    count = number.__index__()
    if not 0 <= count < 1 << 32:
        raise ValueError(f"{name} cannot be {count}")
    return count


def _axes(shape: Shape, name: str) -> list[int]:
    axes = [_count(it, name) for it in (shape if isinstance(shape, Sequence) else [shape])]
    if not 1 <= len(axes) <= 3:
        raise ValueError(f"{name} has 1 to 3 axes, not {len(axes)}")
    return axes + [1] * (3 - len(axes))


def run(
    code: bytes,
    arguments: Sequence[Argument],
    *,
    grid: Shape,
    block: Shape,
    kernel: str | None = None,
    dynamic_lds: int = 0,
    step_limit: int | None = None,
) -> Report:
    """Runs a kernel in the emulator, with the GIL released.

    `grid` counts work-items, not work-groups. `kernel` is needed if the code has several.

    An array is passed as a pointer, and changes in place if the launch succeeds. A numpy scalar or
    bytes is passed by value, `Lds` as a pointer to LDS, and None as a null pointer.
    """
    # A program that only compiles does not wait for this import.
    import numpy as np

    if isinstance(arguments, np.ndarray):
        raise TypeError("`arguments` is a list of arrays, not one")
    passed: list[_native._Argument] = [None] * len(arguments)
    arrays = {}
    for index, it in enumerate(arguments):
        if isinstance(it, np.ndarray | np.generic) and (
            it.dtype.hasobject or not it.dtype.isnative
        ):
            raise TypeError(f"argument {index} has the dtype {it.dtype}, which no kernel can read")
        if isinstance(it, np.ndarray):
            if not it.flags.c_contiguous:
                raise ValueError(f"argument {index} is not C-contiguous")
            arrays[index] = np.asarray(it).reshape(-1).view(np.uint8)
        elif isinstance(it, np.generic):
            passed[index] = it.tobytes()
        elif isinstance(it, bytes):
            passed[index] = it
        elif isinstance(it, Lds):
            passed[index] = _count(it.size, "the size of LDS")
        elif it is not None:
            raise TypeError(
                f"argument {index} is a {type(it).__name__}; "
                "give an array, or a scalar with a size such as numpy.int32(1)"
            )

    regions = _regions(arrays)
    for region in regions:
        first = region.members[0][1]
        for _, index, offset in region.members:
            passed[index] = (first, offset)
        is_writable = any(array.flags.writeable for array, _, _ in region.members)
        passed[first] = (bytes(region.contents), is_writable)

    launch = {
        "kernel": kernel,
        "grid": _axes(grid, "`grid`"),
        "block": _axes(block, "`block`"),
        "dynamic_lds": dynamic_lds,
        "step_limit": step_limit,
    }
    report, written = _native.run(code, launch, passed)
    for region in regions:
        contents = written[region.members[0][1]]
        for array, _, offset in region.members:
            if contents and array.flags.writeable:
                array[:] = np.frombuffer(contents, np.uint8, array.size, offset)
    return Report(**report)
