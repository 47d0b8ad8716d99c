"""Running an ONNX graph on many events."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np
import onnxruntime

from scattergate.errors import InputError
from scattergate.model.outline import without_parent

# The package excludes these releases too, but an environment can be changed afterwards.
_RELEASES_WITH_WRONG_FORESTS = ("1.26.", "1.27.")


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def runs_forests_wrongly() -> bool:
    return onnxruntime.__version__.startswith(_RELEASES_WITH_WRONG_FORESTS)


def wrong_runtime(name: str, fault: str) -> InputError:
    return InputError(
        f"{name} is not used, because this computer's ONNX Runtime ({onnxruntime.__version__}) {fault}. "
        "Run: pip install --upgrade onnxruntime. If that does not help, the model is damaged: copy it again."
    )


@lru_cache(maxsize=8)
def session(onnx: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Blocks run side by side in our own threads, which is faster and survives a fork.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return onnxruntime.InferenceSession(without_parent(onnx), options, providers=["CPUExecutionProvider"])


def run(onnx: bytes, output: str, events: np.ndarray, factors: np.ndarray | None, block_size: int) -> np.ndarray:
    """One output for every event, and NaN for an event with a value that is not finite."""
    engine = session(onnx)
    shapes = {described.name: described.shape for described in engine.get_outputs()}
    result = np.empty((len(events), *shapes[output][1:]), np.float32)
    # The threads share this iterator, so each block is run once.
    starts = iter(range(0, len(events), block_size))

    def run_blocks() -> None:
        for start in starts:
            span = slice(start, start + block_size)
            result[span] = _run_block(engine, output, events[span], factors)

    extra_threads = min(cores(), len(events) // (2 * block_size)) - 1
    if extra_threads < 1:
        run_blocks()
        return result
    with ThreadPoolExecutor(extra_threads) as pool:
        running = [pool.submit(run_blocks) for _ in range(extra_threads)]
        run_blocks()
        for future in running:
            future.result()
    return result


def _run_block(
    engine: onnxruntime.InferenceSession, output: str, events: np.ndarray, factors: np.ndarray | None
) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        block = np.ascontiguousarray(events, np.float32)
        if factors is not None:
            block = block * factors
    finite = np.isfinite(block)
    if finite.all():
        return engine.run([output], {"events": block})[0]
    (values,) = engine.run([output], {"events": np.where(finite, block, 0)})
    values[~finite.all(axis=1)] = np.nan
    return values
