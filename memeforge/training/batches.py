"""Memes to tensors, in batches of like length."""

import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from memeforge.meme import Meme
from memeforge.parallel import batches

TokensOf = Callable[[str], NDArray[np.float16]]

_PAD_TO = 8  # few distinct shapes let the kernels be reused
_BATCHES_SORTED_TOGETHER = 24


class Batch(NamedTuple):
    text_ids: torch.Tensor
    text_mask: torch.Tensor
    visual: torch.Tensor


class Inputs:
    """Tokenised captions. Visual tokens stay in the cache until their batch is due."""

    def __init__(self, memes: Sequence[Meme], tokenizer: Any, tokens_of: TokensOf) -> None:
        tokenizer.encode_special_tokens = True  # a caption that says [SEP] stays text
        self._text = [encoding.ids for encoding in tokenizer.encode_batch([meme.text or "" for meme in memes])]
        self._hashes = [meme.sha256 for meme in memes]
        self._tokens_of = tokens_of

    def __len__(self) -> int:
        return len(self._text)

    def by_length(self, size: int) -> list[list[int]]:
        return self._grouped(list(range(len(self))), size)

    def shuffled(self, size: int, generator: random.Random) -> list[list[int]]:
        """Random batches of like length, so that little time goes on padding."""
        pools = batches(generator.sample(range(len(self)), len(self)), size * _BATCHES_SORTED_TOGETHER)
        groups = [group for pool in pools for group in self._grouped(pool, size)]
        return generator.sample(groups, len(groups))

    def batch(self, rows: list[int], device: torch.device) -> Batch:
        lengths = np.array([len(self._text[row]) for row in rows])
        mask = np.arange(-(-lengths.max() // _PAD_TO) * _PAD_TO) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate([self._text[row] for row in rows])
        visual = np.stack([self._tokens_of(self._hashes[row]) for row in rows], dtype=np.float32)
        return Batch(*(torch.from_numpy(array).to(device) for array in (ids, mask.astype(np.int64), visual)))

    def _grouped(self, rows: list[int], size: int) -> list[list[int]]:
        return list(batches(sorted(rows, key=lambda row: len(self._text[row])), size))
