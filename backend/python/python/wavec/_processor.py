"""The facts of a processor by which a program chooses how to write its kernels."""

from dataclasses import dataclass

from . import _native


@dataclass(frozen=True, kw_only=True)
class Processor:
    """A processor's limits, at its default wave size. Registers are those that code can name."""

    name: str
    version: tuple[int, int, int]
    wave_size: int
    sgprs: int
    vgprs: int
    agprs: int
    lds_bytes: int
    max_workgroup_size: int
    max_occupancy: int


def processors() -> list[str]:
    """The names of the processors that can be compiled for."""
    return _native.processors()


def processor(name: str) -> Processor:
    """The facts of one of `processors()`."""
    return Processor(**_native.processor(name))
