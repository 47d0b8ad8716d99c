"""The network, and the loop that fits it for either method."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from torch.optim.adam import adam

from scattergate.model.runtime import cores
from scattergate.training.tuning import NETWORK
from scattergate_onnx import Network

# torch's seed and its number of threads belong to the process. Two fits at once would restore each other's.
_TORCH_SEED = threading.Lock()
_TORCH_THREADS = threading.Lock()
# Much of a fit holds the interpreter's lock, so further threads would only wait for it.
_MOST_FITS_AT_ONCE = 3


def new_network(
    events: np.ndarray, sizes: tuple[int, ...], rng: np.random.Generator, noisy: Sequence[int] = ()
) -> Network:
    """An untrained network whose preprocessing is fitted to `events`. `sizes` ends with the outputs.

    `noisy` has the columns that are mostly noise, which neither the logarithm nor the whitening may blow up.
    """
    some_events = events[:: len(events) // NETWORK.preprocessing_events + 1]
    floor = np.array([_floor(values) for values in some_events.T], np.float32)
    for column in noisy:
        floor[column] = max(floor[column], np.percentile(some_events[:, column], NETWORK.noisy_floor_percentile))
    floored = np.maximum(some_events, floor)
    scale = np.exp(-np.log(floored, dtype=float).mean(axis=0)).astype(np.float32)
    whitening = _whitening(np.log(floored * scale, dtype=float), noisy)
    layers = _layers((events.shape[1], *sizes), seed=int(rng.integers(2**31)))
    return Network(floor, scale, whitening, layers)


def _floor(values: np.ndarray) -> float:
    """It comes from the data: zero and negative scatter are ordinary, and scales run from 1,000 to 4e9."""
    positive = values[values > 0]
    if not len(positive):
        return 1.0
    lowest, median = np.percentile(positive, [0.1, 50])
    return max(lowest, median * 1e-4)


def _whitening(logs: np.ndarray, noisy: Sequence[int]) -> np.ndarray:
    spread = np.maximum(logs.std(axis=0), NETWORK.least_spread)
    covariance = np.cov(logs / spread, rowvar=False)
    for column in noisy:
        covariance[column, column] += NETWORK.noisy_ridge
    variances, axes = np.linalg.eigh(covariance)
    return (axes / np.sqrt(np.abs(variances) + NETWORK.ridge) / spread[:, None]).astype(np.float32)


def _layers(sizes: tuple[int, ...], seed: int) -> torch.nn.Sequential:
    layers: list[torch.nn.Module] = []
    with _TORCH_SEED, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        for inputs, outputs in pairwise(sizes):
            layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


def optimise(network: Network, loss: Callable[[], torch.Tensor], steps: int, decay: float = 0.0) -> None:
    """Adam on one cycle of the learning rate.

    This calls torch's Adam as a function. Its optimiser classes import its compiler, which costs more than the fit.
    """
    parameters: list[torch.Tensor] = list(network.layers.parameters())
    means = [torch.zeros_like(parameter) for parameter in parameters]
    squares = [torch.zeros_like(parameter) for parameter in parameters]
    step_counts = [torch.zeros(()) for _ in parameters]
    with _one_thread():
        for step in range(1, steps + 1):
            gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss(), parameters)]
            with torch.no_grad():
                adam(
                    params=parameters,
                    grads=gradients,
                    exp_avgs=means,
                    exp_avg_sqs=squares,
                    max_exp_avg_sqs=[],
                    state_steps=step_counts,
                    fused=True,
                    amsgrad=False,
                    beta1=0.9,
                    beta2=0.99,
                    lr=_learning_rate(step / steps),
                    weight_decay=decay,
                    eps=1e-8,
                    maximize=False,
                )


def _learning_rate(share_done: float) -> float:
    rising = NETWORK.rising_share
    if share_done < rising:
        return NETWORK.peak_rate * (share_done / rising)
    angle = math.pi * (share_done - rising) / (1 - rising)
    return NETWORK.peak_rate * ((1 + math.cos(angle)) / 2)


@contextmanager
def fitting_pool() -> Iterator[Executor]:
    """Threads for several fits at once, each on one core. Leaving it drops the fits that have not begun."""
    with _one_thread():
        pool = ThreadPoolExecutor(min(cores(), _MOST_FITS_AT_ONCE), initializer=torch.set_num_threads, initargs=(1,))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _one_thread() -> Iterator[None]:
    """One thread is the fastest at this size, and gives the same model on any number of cores."""
    if torch.get_num_threads() == 1:
        yield
        return
    with _TORCH_THREADS:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
