from typing import Any, TypeAlias, final

__all__ = ["VERSION", "Compiler", "Library", "objdump", "processor", "processors", "run"]

VERSION: str

_Record: TypeAlias = dict[str, Any]
# Bytes of LDS, (argument, offset), (memory, is_writable), a value, or a null pointer.
_Argument: TypeAlias = int | tuple[int, int] | tuple[bytes, bool] | bytes | None

@final
class Library:
    def __new__(cls, name: str, module: bytes) -> Library: ...

@final
class Compiler:
    def __new__(cls, given: _Record, libraries: list[Library]) -> Compiler: ...
    def link(self, inputs: list[tuple[str, bytes]]) -> tuple[bytes, list[_Record]]: ...

def processors() -> list[str]: ...
def processor(name: str) -> _Record: ...
def objdump(code: bytes) -> str: ...
def run(
    code: bytes, given: _Record, arguments: list[_Argument]
) -> tuple[_Record, list[bytes | None]]: ...
