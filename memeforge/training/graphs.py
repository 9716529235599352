"""Replay a model's forward and backward pass as a CUDA graph.

A batch of 16 memes takes a GPU less time than Python takes to launch its thousand kernels one by one.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import nn

Pass = Callable[..., torch.Tensor]  # from tensors to a loss, adding to the model's gradients

_MAX_SHAPES = 48  # captions have 16 lengths, but region features may have any number


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[torch.Tensor]
    loss: torch.Tensor


class Replayed:
    """The graphs hold the gradients' addresses, so those may be zeroed but never replaced."""

    def __init__(self, run: Pass, model: nn.Module, device: torch.device) -> None:
        self._run, self._model, self._device = run, model, device
        self._recordings: dict[tuple[torch.Size, ...], _Recording] = {}
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._memory = torch.cuda.graph_pool_handle()  # one pass runs at a time, so all can share it

    def __call__(self, *inputs: torch.Tensor) -> torch.Tensor:
        shapes = tuple(tensor.shape for tensor in inputs)
        with torch.cuda.device(self._device):
            if shapes not in self._recordings:
                if len(self._recordings) == _MAX_SHAPES:
                    return self._run(*inputs)
                self._recordings[shapes] = self._record([tensor.clone() for tensor in inputs])
            recording = self._recordings[shapes]
            for place, tensor in zip(recording.inputs, inputs, strict=True):
                place.copy_(tensor)
            recording.graph.replay()
            return recording.loss.clone()

    def _record(self, inputs: list[torch.Tensor]) -> _Recording:
        self._stream.wait_stream(torch.cuda.current_stream())
        graph = torch.cuda.CUDAGraph()
        with torch.random.fork_rng([self._device]), torch.cuda.stream(self._stream):
            if not self._recordings:  # libraries set themselves up, and gradients are made, outside any graph
                self._run(*inputs)
                self._model.zero_grad(set_to_none=False)
            graph.capture_begin(self._memory)
            loss = self._run(*inputs)
            graph.capture_end()
        torch.cuda.current_stream().wait_stream(self._stream)
        return _Recording(graph, inputs, loss)
