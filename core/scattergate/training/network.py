"""The network, and the loop that fits it for either method."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch.optim.adam import adam

from scattergate_onnx import Network

_PEAK_RATE = 0.03
# Width is area over height on BD instruments, so the covariance is singular without a ridge.
_RIDGE = 0.03


def new_network(events: np.ndarray, sizes: tuple[int, ...], rng: np.random.Generator) -> Network:
    """An untrained network whose preprocessing is fitted to `events`. `sizes` ends with the outputs."""
    some = events[:: len(events) // 50_000 + 1]
    # The floor comes from the data: zero and negative scatter are ordinary, and scales run from 1,000 to 4e9.
    floor, middle = np.transpose([np.percentile(c[c > 0], [0.1, 50]) if (c > 0).any() else [1, 1] for c in some.T])
    floor = np.maximum(floor, middle * 1e-4).astype(np.float32)
    scale = np.exp(-np.log(np.maximum(some, floor), dtype=float).mean(axis=0)).astype(np.float32)
    logs = np.log(np.maximum(some, floor) * scale, dtype=float)
    spread = np.maximum(logs.std(axis=0), 0.02)
    variances, axes = np.linalg.eigh(np.cov(logs / spread, rowvar=False))
    whitening = (axes / np.sqrt(np.abs(variances) + _RIDGE) / spread[:, None]).astype(np.float32)

    layers: list[torch.nn.Module] = []
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**31)))
        for before, after in pairwise((events.shape[1], *sizes)):
            layers += [torch.nn.Linear(before, after), torch.nn.ReLU()]
    return Network(floor, scale, whitening, torch.nn.Sequential(*layers[:-1]))


def optimise(network: Network, loss: Callable[[], torch.Tensor], steps: int, decay: float = 0.0) -> None:
    """Adam on one cycle of the learning rate. The optimiser classes would import torch's compiler, which costs more
    than the whole fit."""
    parameters: list[torch.Tensor] = list(network.layers.parameters())
    means, squares = ([torch.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    counts = [torch.zeros(()) for _ in parameters]
    threads = torch.get_num_threads()
    # One thread is the fastest at this size, and gives the same model on any number of cores.
    torch.set_num_threads(1)
    try:
        for step in range(steps):
            done = (step + 1) / steps
            rate = _PEAK_RATE * (done / 0.2 if done < 0.2 else (1 + math.cos(math.pi * (done - 0.2) / 0.8)) / 2)
            gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss(), parameters)]
            with torch.no_grad():
                adam(
                    *(parameters, gradients, means, squares, [], counts),
                    fused=True,
                    amsgrad=False,
                    beta1=0.9,
                    beta2=0.99,
                    lr=rate,
                    weight_decay=decay,
                    eps=1e-8,
                    maximize=False,
                )
    finally:
        torch.set_num_threads(threads)
