"""Makes tinygrad 0.14 compile its AMD kernels with wavec, in place of LLVM or comgr.

import wavec.tinygrad
wavec.tinygrad.install()           # on an AMD GPU
wavec.tinygrad.emulate("gfx1100")  # or with none, in wavec's emulator
"""

import sys
import warnings
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
from tinygrad.device import Allocator, Compiled, CompileError, Compiler, Device, Program, TinyELF
from tinygrad.helpers import DEV, Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer

import wavec

__all__ = ["WavecCompiler", "WavecRenderer", "emulate", "install"]


class WavecCompiler(Compiler):
    """Compiles what tinygrad's LLVM renderer prints. It does without tinygrad's disk cache."""

    def __init__(self, arch: str) -> None:
        super().__init__()
        self.arch = arch
        self._compiler = wavec.Compiler(arch, features="+cumode")

    def __reduce__(self) -> tuple[type["WavecCompiler"], tuple[str]]:
        return WavecCompiler, (self.arch,)

    def compile(self, src: str) -> bytes:
        try:
            return self._compiler.compile(src).code
        except wavec.Error as error:
            raise CompileError(error) from error

    def disassemble(self, lib: bytes) -> None:
        print(wavec.objdump(lib))


class WavecRenderer(AMDLLVMRenderer):
    """tinygrad's LLVM renderer for AMD, with wavec as its compiler."""

    def __init__(self, target: Target) -> None:
        # The base class makes its own compiler, which would need LLVM.
        with patch("tinygrad.runtime.support.compiler_llvm.AMDLLVMCompiler", WavecCompiler):
            super().__init__(replace(target, device="AMD"))


def install(device: str = "AMD") -> None:
    """Opens a tinygrad device, and makes wavec its only compiler."""
    Device[device].renderers = [WavecRenderer]


def emulate(processor: str) -> None:
    """Makes tinygrad's default device wavec's emulator of `processor`."""
    DEV.value = Target("WAVEC", arch=wavec.processor(processor).name)


class _HostAllocator(Allocator["WavecDevice"]):
    def _alloc(self, size: int, options: object) -> memoryview:
        return memoryview(bytearray(size))

    def _copyin(self, dest: memoryview, src: memoryview) -> None:
        dest[:] = src.cast("B")

    def _copyout(self, dest: memoryview, src: memoryview) -> None:
        dest.cast("B")[:] = src

    def _offset(self, buf: memoryview, size: int, offset: int) -> memoryview:
        return buf[offset : offset + size]


class _EmulatedProgram(Program["WavecDevice"]):
    # Only so that tinygrad can compare kernels by their modelled cycles.
    SECONDS_A_CYCLE = 1e-9

    def __init__(self, dev: "WavecDevice", obj: TinyELF) -> None:
        self.obj = obj

    def __call__(
        self,
        *bufs: memoryview,
        global_size: tuple[int, int, int] = (1, 1, 1),
        local_size: tuple[int, int, int] = (1, 1, 1),
        vals: tuple[int, ...] = (),
        wait: bool = False,
        **_: Any,
    ) -> float:
        sizes = [dtype.itemsize for _, _, dtype, _ in self.obj.signature[len(bufs) :]]
        values = [
            it.to_bytes(n, "little", signed=it < 0) for it, n in zip(vals, sizes, strict=True)
        ]
        report = wavec.run(
            self.obj.lib,
            [*(np.frombuffer(it, np.uint8) for it in bufs), *values],
            grid=[groups * items for groups, items in zip(global_size, local_size, strict=True)],
            block=local_size,
            kernel=self.obj.name,
        )
        for warning in report.warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        return report.cycles * self.SECONDS_A_CYCLE


class WavecDevice(Compiled):
    """The device `WAVEC`: host memory and the emulator. `DEV=WAVEC::gfx1100` selects it too."""

    def __init__(self, device: str) -> None:
        super().__init__(device, _HostAllocator(self), [WavecRenderer], _EmulatedProgram)


# tinygrad finds the device NAME as the class NameDevice of its module ops_name.
sys.modules["tinygrad.runtime.ops_wavec"] = sys.modules[__name__]
