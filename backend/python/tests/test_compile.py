import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import wavec

CALLER = """
declare i32 @answer()
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %x = call i32 @answer()
  store i32 %x, ptr addrspace(1) %out
  ret void
}"""
CALLEE = "define i32 @answer() { ret i32 42 }"
EMPTY = "define amdgpu_kernel void @k() { ret void }"


def answer(code: bytes) -> int:
    out = np.zeros(1, np.int32)
    wavec.run(code, [out], grid=1, block=1)
    return int(out[0])


def test_text_bytes_and_files_give_the_same_code(tmp_path: Path) -> None:
    path = tmp_path / "k.ll"
    path.write_bytes(b"\xef\xbb\xbf" + EMPTY.encode() + b"\r\n")
    code = wavec.compile(EMPTY, "gfx1100")
    assert type(code) is bytes and code.startswith(b"\x7fELF")
    for source in [EMPTY.encode(), bytearray(EMPTY.encode()), memoryview(EMPTY.encode()), path]:
        assert wavec.compile(source, "gfx1100") == code


def test_inputs_and_libraries_link(tmp_path: Path) -> None:
    path = tmp_path / "answer.ll"
    path.write_text(CALLEE)
    other = wavec.Library(CALLEE.replace("42", "7"))
    assert answer(wavec.compile([CALLER, CALLEE], "gfx90a")) == 42
    assert answer(wavec.compile(CALLER, "gfx90a", libraries=[str(path), other])) == 42
    assert answer(wavec.compile(CALLER, "gfx90a", libraries=[other, path])) == 7


def test_a_kernel_tells_its_resources_and_arguments() -> None:
    source = """
    @tile = addrspace(3) global [64 x i32] poison
    define amdgpu_kernel void @fill(ptr addrspace(1) %out, i16 %value) !reqd_work_group_size !0 {
      store volatile i16 %value, ptr addrspace(3) @tile
      ret void
    }
    !0 = !{i32 8, i32 4, i32 2}"""
    kernel = wavec.Compiler("gfx1100", features="+wavefrontsize64").compile(source).kernels["fill"]
    assert (kernel.wave_size, kernel.lds_bytes, kernel.scratch_bytes) == (64, 256, 0)
    assert kernel.required_workgroup_size == (8, 4, 2)
    assert kernel.arguments[1] == wavec.KernelArgument(
        name="value", offset=8, size=2, kind="by_value", is_hidden=False
    )


def test_options_reach_the_compiler() -> None:
    assembly = wavec.compile(EMPTY, "gfx900", file_type="asm", code_object_version=4)
    assert b".amdhsa_code_object_version 4" in assembly
    assert "s_endpgm" in wavec.objdump(wavec.compile(EMPTY, "gfx900", file_type="obj"))
    with pytest.raises(wavec.Error, match="x86_64"):
        wavec.Compiler("gfx900", triple="x86_64-linux-gnu")
    with pytest.raises(ValueError, match="`exe` is not a file type"):
        wavec.Compiler("gfx900", file_type="exe")
    with pytest.raises(TypeError, match="not int"):
        wavec.compile(3, "gfx900")


def test_an_error_has_its_place_and_survives_pickling(tmp_path: Path) -> None:
    path = tmp_path / "bad.ll"
    path.write_text("define void @f() {\n  nonsense\n}")
    with pytest.raises(wavec.Error) as caught:
        wavec.compile([EMPTY, path], "gfx1100")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.input, error.line, error.column, error.is_internal) == (str(path), 2, 3, False)
    assert str(error) == f"{path}:2: {error.cause}"


def test_processors_have_facts() -> None:
    assert "gfx942" in wavec.processors()
    it = wavec.processor("gfx942")
    assert (it.version, it.wave_size, it.agprs, it.lds_bytes) == ((9, 4, 2), 64, 256, 65536)
    with pytest.raises(wavec.Error, match="did you mean"):
        wavec.processor("gfx110")
    assert wavec.__version__ == version("wavec")


def test_threads_share_a_compiler() -> None:
    compiler = wavec.Compiler("gfx1201")
    callees = [CALLEE.replace("42", str(number)) for number in range(16)]
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda callee: answer(compiler.compile(CALLER, callee).code), callees)
    assert list(answers) == list(range(16))


def test_another_thread_runs_during_a_compilation() -> None:
    compiler = wavec.Compiler("gfx1100")
    source = "\n".join(EMPTY.replace("@k", f"@k{number}") for number in range(200))
    go, has_run = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and has_run.set())
    thread.start()
    # With so long an interval, only a call that releases the GIL lets the other thread run.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(compiler.compile(source) and has_run.is_set() for _ in range(100))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_compiling_imports_no_numpy() -> None:
    program = f"import sys, wavec; wavec.compile({EMPTY!r}, 'gfx900'); exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
