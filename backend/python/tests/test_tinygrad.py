"""The real tinygrad, with wavec as its compiler. numpy gives the expected values."""

import struct
from collections.abc import Iterator

import numpy as np
import pytest
from tinygrad import Context, Device, Tensor, TinyJit, Variable, dtypes, nn
from tinygrad.device import CompileError
from tinygrad.runtime.support.elf import elf_loader

import wavec
import wavec.tinygrad

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(params=["gfx942", "gfx1100", "gfx1201"])
def emulator(request: pytest.FixtureRequest) -> Iterator[None]:
    with Context(DEV=""):
        wavec.tinygrad.emulate(request.param)
        assert Device.default.compiler.arch == request.param
        yield


def random(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def test_a_convolutional_network_infers(emulator: None) -> None:
    images, filters, weights = random(2, 1, 10, 10), random(4, 1, 3, 3), random(64, 10) / 8
    features = Tensor(images).conv2d(Tensor(filters)).relu().max_pool2d().flatten(1)
    found = (features @ Tensor(weights)).softmax().numpy()

    windows = np.lib.stride_tricks.sliding_window_view(images[:, 0], (3, 3), (1, 2))
    maps = np.einsum("nyxij,cij->ncyx", windows, filters[:, 0]).clip(0)
    pooled = maps.reshape(2, 4, 4, 2, 4, 2).max((3, 5)).reshape(2, 64)
    np.testing.assert_allclose(found, softmax(pooled @ weights), rtol=1e-4)


def test_a_perceptron_trains_under_the_jit(emulator: None) -> None:
    x, labels = random(8, 6), np.arange(8, dtype=np.int32) % 3
    hidden, last = random(6, 16) / 2, random(16, 3) / 4
    weights = [Tensor(it.copy()).realize() for it in (hidden, last)]
    optimizer = nn.optim.SGD(weights, lr=0.5)

    @TinyJit
    def step(x: Tensor, labels: Tensor) -> None:
        optimizer.zero_grad()
        ((x @ weights[0]).tanh() @ weights[1]).sparse_categorical_crossentropy(labels).backward()
        optimizer.step()

    for _ in range(4):
        with Context(TRAINING=1):
            step(Tensor(x).realize(), Tensor(labels).realize())
        active = np.tanh(x @ hidden)
        error = (softmax(active @ last) - np.eye(3)[labels]) / len(x)
        hidden = hidden - 0.5 * x.T @ (error @ last.T * (1 - active**2))
        last = last - 0.5 * active.T @ error
    np.testing.assert_allclose(weights[0].numpy(), hidden, atol=1e-4)
    np.testing.assert_allclose(weights[1].numpy(), last, atol=1e-4)


def test_halves_multiply_on_the_matrix_unit(emulator: None) -> None:
    a, b = random(32, 48).astype(np.float16), random(48, 16).astype(np.float16)
    found = Tensor(a).matmul(Tensor(b), dtype=dtypes.float).numpy()
    np.testing.assert_allclose(found, a.astype(np.float32) @ b.astype(np.float32), atol=1e-4)


def test_a_symbolic_size_is_passed_by_value(emulator: None) -> None:
    numbers = Tensor(np.arange(10, dtype=np.int32)).realize()
    assert numbers[: Variable("n", 1, 10).bind(4)].sum().item() == 0 + 1 + 2 + 3


def test_an_installed_compiler_gives_what_the_amd_runtime_can_load(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    compiled = []
    compile = wavec.tinygrad.WavecCompiler.compile

    def record(self: wavec.tinygrad.WavecCompiler, source: str) -> bytes:
        compiled.append(compile(self, source))
        return compiled[-1]

    monkeypatch.setattr(wavec.tinygrad.WavecCompiler, "compile", record)
    with Context(DEV="NULL::gfx1100", PARALLEL=0):
        wavec.tinygrad.install("NULL")
        Tensor.empty(77).sin().realize()
    # That runtime takes the descriptor from the start of .rodata, and has no dynamic linker.
    [(image, sections, relocations)] = map(elf_loader, compiled)
    start = {it.name: it.header.sh_addr for it in sections}
    [entry_offset] = struct.unpack_from("<q", image, start[".rodata"] + 16)
    assert start[".rodata"] + entry_offset == start[".text"] and relocations == []


def test_a_refusal_is_the_error_that_tinygrad_expects() -> None:
    with pytest.raises(CompileError, match="line 1"):
        wavec.tinygrad.WavecCompiler("gfx1100").compile("nonsense")
