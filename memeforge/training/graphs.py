"""Replay a model's forward and backward pass as a CUDA graph.

With batches of 16 memes, a GPU would mostly wait for Python to launch the next kernel.
"""

import gc
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch

Pass = Callable[..., torch.Tensor]  # from tensors to a loss, adding to the model's gradients

_MAX_SHAPES = 48  # captions have 16 lengths, but region features may have any number


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[torch.Tensor]
    loss: torch.Tensor


class Replayed:
    """The graphs hold the gradients' addresses, so those may be zeroed but never replaced."""

    def __init__(self, run: Pass, device: torch.device) -> None:
        gc.collect()  # were an earlier model's graphs freed during a recording, it would fail
        self._run, self._device = run, device
        self._recordings: dict[tuple[torch.Size, ...], _Recording] = {}
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._memory = torch.cuda.graph_pool_handle()  # one pass runs at a time, so all can share it

    def __call__(self, *inputs: torch.Tensor) -> torch.Tensor:
        shapes = tuple(tensor.shape for tensor in inputs)
        with torch.cuda.device(self._device):
            if recording := self._recordings.get(shapes):
                for place, tensor in zip(recording.inputs, inputs, strict=True):
                    place.copy_(tensor)
                recording.graph.replay()
                return recording.loss.clone()
            loss = self._run_plainly(inputs)
            if len(self._recordings) < _MAX_SHAPES:
                self._recordings[shapes] = self._record([tensor.clone() for tensor in inputs])
            return loss

    def _run_plainly(self, inputs: Sequence[torch.Tensor]) -> torch.Tensor:
        """This also makes the gradients, and lets libraries set up a new shape, which no recording may do."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            loss = self._run(*inputs)
        torch.cuda.current_stream().wait_stream(self._stream)
        return loss

    def _record(self, inputs: list[torch.Tensor]) -> _Recording:
        """Nothing is computed."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._memory, self._stream):
            return _Recording(graph, inputs, self._run(*inputs))
