"""Compiles LLVM IR to AMD GPU code, with no LLVM, and runs that code in an emulator."""

from ._compiler import Compiler, Kernel, KernelArgument, Library, Output, compile, objdump
from ._error import Error
from ._launch import Lds, Report, run
from ._native import VERSION
from ._processor import Processor, processor, processors

__version__ = VERSION
__all__ = [
    "Compiler",
    "Error",
    "Kernel",
    "KernelArgument",
    "Lds",
    "Library",
    "Output",
    "Processor",
    "Report",
    "compile",
    "objdump",
    "processor",
    "processors",
    "run",
]
