import numpy as np
import pytest

import wavec

AXPY = """
define amdgpu_kernel void @axpy(float %a, ptr addrspace(1) %x, ptr addrspace(1) %y) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %start = shl i32 %group, 6
  %i = add i32 %start, %item
  %x.at = getelementptr float, ptr addrspace(1) %x, i32 %i
  %y.at = getelementptr float, ptr addrspace(1) %y, i32 %i
  %x.i = load float, ptr addrspace(1) %x.at
  %y.i = load float, ptr addrspace(1) %y.at
  %sum = call float @llvm.fma.f32(float %a, float %x.i, float %y.i)
  store float %sum, ptr addrspace(1) %y.at
  ret void
}"""
CODE = wavec.compile(AXPY, "gfx1100")
TWO = np.float32(2)


@pytest.mark.parametrize("processor", ["gfx803", "gfx942", "gfx1100", "gfx1201"])
def test_arrays_change_in_place(processor: str) -> None:
    x, y = np.arange(128, dtype=np.float32), np.ones((2, 64), np.float32)
    report = wavec.run(wavec.compile(AXPY, processor), [TWO, x, y], grid=128, block=(64,))
    assert y.ravel().tolist() == (2 * x + 1).tolist()
    assert report.cycles > report.instructions > 0 and report.warnings == []


def test_arrays_that_overlap_do_so_for_the_kernel() -> None:
    memory = np.arange(6, dtype=np.float32)
    wavec.run(CODE, [TWO, memory, memory], grid=6, block=64)
    assert memory.tolist() == [0, 3, 6, 9, 12, 15]
    wavec.run(CODE, [TWO.tobytes(), memory[2:], memory[:4]], grid=4, block=64)
    assert memory.tolist() == [12, 21, 30, 39, 12, 15]


def test_a_failed_launch_changes_nothing() -> None:
    x, y = np.ones(100, np.float32), np.ones(128, np.float32)
    with pytest.raises(wavec.Error, match="argument 1"):
        wavec.run(CODE, [TWO, x, y], grid=128, block=64)
    assert y.tolist() == [1] * 128
    with pytest.raises(wavec.Error, match="limit"):
        wavec.run(CODE, [TWO, x, y], grid=1, block=1, step_limit=2)


def test_a_read_only_array_can_only_be_read() -> None:
    x, y = np.frombuffer(TWO.tobytes(), np.float32), np.ones(1, np.float32)
    wavec.run(CODE, [TWO, x, y], grid=1, block=1)
    assert y.tolist() == [5]
    with pytest.raises(wavec.Error, match="read-only"):
        wavec.run(CODE, [TWO, y, x], grid=1, block=1)


def test_lds_and_null_arguments_reach_the_named_kernel() -> None:
    source = """
    define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(3) %lds, ptr %other) {
      %is_null = icmp eq ptr %other, null
      %number = select i1 %is_null, i32 5, i32 6
      store volatile i32 %number, ptr addrspace(3) %lds
      %again = load volatile i32, ptr addrspace(3) %lds
      store i32 %again, ptr addrspace(1) %out
      ret void
    }"""
    code, out = wavec.compile([AXPY, source], "gfx900"), np.zeros((), np.int32)
    wavec.run(code, [out, wavec.Lds(4), None], grid=1, block=1, kernel="k")
    assert out == 5
    wavec.run(code, [out, wavec.Lds(4), np.zeros(0)], grid=1, block=1, kernel="k")
    assert out == 6
    with pytest.raises(wavec.Error, match="name one"):
        wavec.run(code, [], grid=1, block=1)


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ([2.0, None, None], TypeError, "argument 0 is a float"),
        ([np.float64(2), None, None], wavec.Error, "argument 0"),
        ([TWO, np.ones(4)[::2], None], ValueError, "argument 1 is not C-contiguous"),
        ([TWO, np.ones(4, ">f4"), None], TypeError, "no kernel can read"),
        ([TWO, np.array([None]), None], TypeError, "no kernel can read"),
        ([TWO], wavec.Error, "takes 3 arguments, not 1"),
    ],
)
def test_an_argument_that_does_not_fit_is_named(
    arguments: list[object], kind: type[Exception], words: str
) -> None:
    with pytest.raises(kind, match=words):
        wavec.run(CODE, arguments, grid=1, block=1)
