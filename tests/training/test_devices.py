"""What can be known of the GPU path without a GPU. The meta device stands in for one: it has shapes and no values."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import glaudio
from glaudio import GLAudioError
from glaudio.gpu_check.__main__ import main as gpu_check
from glaudio.models import decoders
from glaudio.models.decoders import BUILT_IN, mlp
from glaudio.settings import Machine, ModelSettings, TrainingSettings
from glaudio.training import devices
from glaudio.training.consistency import Unlabelled
from glaudio.training.defaults import completed
from glaudio.training.experiment import Experiment
from glaudio.training.learners.base import Lesson
from glaudio.training.learners.network import Network
from glaudio.training.predictor import Predictor

META, CUDA = torch.device("meta"), torch.device("cuda")


class OneDevice(TorchDispatchMode):
    """Fails where CUDA would: on tensors of two devices, unless the CPU's is a scalar or is being copied."""

    on_meta = 0

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        tensors = [leaf for leaf in tree_leaves((arguments, keywords)) if isinstance(leaf, torch.Tensor)]
        found = {tensor.device.type for tensor in tensors if tensor.ndim or not tensor.is_cpu}
        assert len(found) < 2 or function is torch.ops.aten.copy_.default, f"{function} mixes devices"
        self.on_meta += "meta" in found
        return function(*arguments, **keywords or {})


def step_on_meta(path, monkeypatch, model, training=None, memory="2GB"):
    """Reading a value back, which would stall a GPU, also fails here."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # It does not know the meta device.
    monkeypatch.setattr(Predictor, "standardised", lambda _, targets: torch.from_numpy(targets).float())
    signals = glaudio.open(path)
    experiment = Experiment(signals, Machine.of({"memory": memory}))
    experiment.device = META
    asked = ModelSettings.of({"width": 8} | model), TrainingSettings.of({"batch_size": 16} | (training or {}))
    loop = Network.loop(experiment, Lesson(*completed(signals, signals.split("train"), *asked), fold=0, seed=0))
    with OneDevice() as watch:
        supply = Unlabelled(loop.unlabelled, 16, 0, 0) if loop.unlabelled else None
        for piece in loop.train.pieces(16, np.random.default_rng(0)):
            loop.learn(piece, 0, supply)
            if piece.ends_batch:
                break
    assert watch.on_meta > 20
    assert len(loop.optimizer.state) == len(list(loop.model.parameters()))


@pytest.mark.parametrize("decoder", BUILT_IN)
@pytest.mark.parametrize("file", ["node_signals", "graph_signals"])
def test_a_training_step_stays_on_one_device(request, monkeypatch, decoder, file):
    step_on_meta(request.getfixturevalue(file), monkeypatch, {"decoder": decoder})


@pytest.mark.parametrize(
    ("model", "training", "memory"),
    [
        ({"decoder": "mlp", "gcn_layers": 2, "gate": True, "input_dropout": 0.2, "normalize": "whiten"}, {}, "2GB"),
        ({"decoder": "window", "decoder_options": {"jitter": 1}}, {"consistency": 1}, "2GB"),
        ({"decoder": "rnn", "activation": "gelu", "direction": "both", "embedding": "separate"}, {}, "120kB"),
    ],
)
def test_the_other_parts_stay_on_one_device(node_signals, monkeypatch, model, training, memory):
    step_on_meta(node_signals, monkeypatch, model, training, memory)


def test_a_stray_cpu_tensor_is_caught(node_signals, monkeypatch):
    monkeypatch.setattr(mlp.MLP, "forward", lambda _, x: x.flatten(1) @ torch.ones(x[0].numel(), 8))
    with pytest.raises(AssertionError, match="mixes devices"):
        step_on_meta(node_signals, monkeypatch, {"decoder": "mlp"})


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - {"cornn", "oscillator"}))
def test_calls_from_python_do_not_grow_with_the_samples(name):
    """torch has no fused form of the two oscillators' scans."""

    class Counting(TorchFunctionMode):
        calls = 0

        def __torch_function__(self, function, types, arguments=(), keywords=None):
            self.calls += 1
            return function(*arguments, **keywords or {})

    def calls(samples):
        decoder = decoders.build(ModelSettings.of({"decoder": name, "width": 4}), samples, 4, np.arange(samples), 2.0)
        with Counting() as counter:
            decoder(torch.ones(3, samples, 4))
        return counter.calls

    assert calls(5) == calls(50) > 0


@pytest.mark.parametrize(
    "cause",
    [
        "The NVIDIA driver on your system is too old (found version 11040)",
        "Found no NVIDIA driver on your system",
        "No CUDA GPUs are available",
    ],
)
def test_cuda_that_cannot_start_says_why(monkeypatch, cause):
    def fail():
        raise RuntimeError(f"{cause}. Please see the documentation.\nMore.")

    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "init", fail)
    with pytest.raises(GLAudioError, match="--device cpu") as refusal:
        devices.device_named("CUDA")
    assert f": {cause}. Check" in str(refusal.value)


def test_a_cpu_build_is_named(monkeypatch, cli, node_signals):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    assert "is a CPU build" in cli.refusal("train -o run --device cuda:0", node_signals)


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("Tried to allocate"), RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")]
)
def test_running_out_of_gpu_memory_names_the_flag(monkeypatch, cli, node_signals, node_run, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(Predictor, "__call__", fail)
    assert "--batch-size" in cli.refusal("train -o run", node_signals)
    assert "--batch-size" in cli.refusal("tune -o r.yaml", node_signals)
    assert "--memory" in cli.refusal("predict -o p.csv", node_run, node_signals)


def test_splits_and_the_step_share_one_reading_of_the_gpus_memory(monkeypatch, node_signals):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (7000, 10**6))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: 5000)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _: 2000)
    assert devices.room_on(CUDA, Machine.of({}), 500) == 10_000
    assert devices.room_on(CUDA, Machine.of({"memory": 600}), 500) == 500

    claims, experiment = [], Experiment(glaudio.open(node_signals), Machine.of({}))
    monkeypatch.setattr("glaudio.training.data.room_on", lambda *_: 10_000)
    monkeypatch.setattr("glaudio.training.data.Feed", lambda *arguments: claims.append(arguments[-2:]))
    experiment.feeds(SimpleNamespace(device=CUDA), np.arange(9), np.arange(30), np.arange(2))
    assert 5000 < sum(room for room, _ in claims) + max(step for _, step in claims) < 10_000


def test_loading_waits_for_the_main_stream_and_ends_before_it_returns(monkeypatch):
    events = []
    side = SimpleNamespace(wait_stream=events.append, synchronize=lambda: events.append("finished"))
    monkeypatch.setattr(torch.cuda, "current_stream", lambda _: "main")
    monkeypatch.setattr(torch.cuda, "Stream", lambda _: side)
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    with devices.SideStream(CUDA).loading():
        events.append("filled")
    assert events == ["main", "filled", "finished"]


needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_gpu_check_passes(tmp_path, device):
    result = CliRunner().invoke(gpu_check, ["--device", device, "-o", "report.md"])
    assert result.exit_code == 0, result.output
    report = (tmp_path / "report.md").read_text()
    assert all(f"| {name} | {kind} |" in report for name in BUILT_IN for kind in ("resident", "streamed"))


def test_the_gpu_check_fails_on_a_decoder_that_disagrees(monkeypatch):
    forward = mlp.MLP.forward
    monkeypatch.setattr(mlp.MLP, "forward", lambda self, x: forward(self, x) * (1.1 if x.dtype == torch.float32 else 1))
    monkeypatch.setattr("glaudio.gpu_check.runs.checks", lambda *_: [])
    monkeypatch.setattr("glaudio.gpu_check.speed.Workload.measure", lambda *_: [""] * 4)
    result = CliRunner().invoke(gpu_check, ["--device", "cpu"])
    assert (result.exit_code, result.stdout.count("FAILED")) == (1, 1)
    assert "| mlp | **FAILED**" in result.stdout
