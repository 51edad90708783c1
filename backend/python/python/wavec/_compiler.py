"""The compiler, what it reads and what it gives."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from . import _native

# A str is IR text, bytes are text or bitcode, and a path names a file of either.
Source: TypeAlias = str | bytes | bytearray | memoryview | os.PathLike[str]
FileType: TypeAlias = Literal["hsaco", "obj", "asm"]


def _read(source: Source) -> tuple[str, bytes]:
    """A module's name in errors, and its bytes."""
    if isinstance(source, os.PathLike):
        return os.fsencode(source).decode(errors="replace"), Path(source).read_bytes()
    if isinstance(source, str):
        return "", source.encode()
    if isinstance(source, bytes | bytearray | memoryview):
        return "", bytes(source)
    raise TypeError(f"a module is a str, bytes or a path, not {type(source).__name__}")


@dataclass(frozen=True, kw_only=True)
class KernelArgument:
    """An argument's place in kernarg memory. `kind` is HSA's `.value_kind`."""

    name: str | None
    offset: int
    size: int
    kind: str
    is_hidden: bool


@dataclass(frozen=True, kw_only=True)
class Kernel:
    """What a kernel takes of the hardware, with all that it may call.

    `lds_bytes` is for a work-group and `scratch_bytes` for a work-item. `occupancy` is the waves
    that one SIMD holds at the largest work-group. `vgprs` has room for the AGPRs.
    """

    name: str
    wave_size: int
    sgprs: int
    vgprs: int
    agprs: int
    spilled_sgprs: int
    spilled_vgprs: int
    lds_bytes: int
    scratch_bytes: int
    has_dynamic_stack: bool
    occupancy: int
    max_workgroup_size: int
    required_workgroup_size: tuple[int, int, int] | None
    code_bytes: int
    kernarg_bytes: int
    kernarg_align: int
    arguments: tuple[KernelArgument, ...]


def _kernel(arguments: list[dict[str, Any]], **others: Any) -> Kernel:
    return Kernel(arguments=tuple(KernelArgument(**it) for it in arguments), **others)


@dataclass(frozen=True, kw_only=True)
class Output:
    """A compiled file, and its kernels by name, in the order of the source."""

    code: bytes = field(repr=False)
    kernels: dict[str, Kernel]


class Library:
    """A module of which a compilation reads only the functions that it reaches, such as ocml.bc."""

    def __init__(self, source: Source, name: str | None = None) -> None:
        own_name, module = _read(source)
        self._native = _native.Library(name or own_name, module)


class Compiler:
    """Options and libraries, with which any number of threads can compile at once.

    `processor` is a name or a target id; with None, each module's `target-cpu` applies.
    `features` is as llc's `-mattr`. Each of `libraries` is a `Library` or the path of a file, and
    the first that defines a name counts.
    """

    def __init__(
        self,
        processor: str | None,
        *,
        libraries: Iterable[Library | str | os.PathLike[str]] = (),
        features: str = "",
        triple: str | None = None,
        file_type: FileType = "hsaco",
        code_object_version: int | None = None,
        optimize: bool = True,
        threads: int = 1,
    ) -> None:
        if isinstance(libraries, str):
            raise TypeError("`libraries` is a list of paths, not one")
        opened = [it if isinstance(it, Library) else Library(Path(it)) for it in libraries]
        options = {
            "processor": processor,
            "features": features,
            "triple": triple,
            "file_type": file_type,
            "code_object_version": code_object_version,
            "optimize": optimize,
            "threads": threads,
        }
        self._native = _native.Compiler(options, [it._native for it in opened])

    def compile(self, source: Source, *others: Source) -> Output:
        """Links the modules and compiles them to one file, with the GIL released."""
        code, kernels = self._native.link([_read(it) for it in (source, *others)])
        return Output(code=code, kernels={it["name"]: _kernel(**it) for it in kernels})


def compile(
    ir: Source | list[Source] | tuple[Source, ...],
    processor: str | None,
    *,
    libraries: Iterable[Library | str | os.PathLike[str]] = (),
    features: str = "",
    triple: str | None = None,
    file_type: FileType = "hsaco",
    code_object_version: int | None = None,
    optimize: bool = True,
    threads: int = 1,
) -> bytes:
    """Compiles a module, or a list of them, with the GIL released. See `Compiler`."""
    compiler = Compiler(
        processor,
        libraries=libraries,
        features=features,
        triple=triple,
        file_type=file_type,
        code_object_version=code_object_version,
        optimize=optimize,
        threads=threads,
    )
    return compiler.compile(*(ir if isinstance(ir, list | tuple) else [ir])).code


def objdump(code: bytes) -> str:
    """The instructions, descriptors and metadata of an object, as text for people."""
    return _native.objdump(code)
