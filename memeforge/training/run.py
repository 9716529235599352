"""A saved training run. Reading its record loads no model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from memeforge.classes import Classes
from memeforge.meme import Meme, derive_id
from memeforge.records import read_record
from memeforge.training.settings import TrainSettings

FORMAT_VERSION = 1
RECORD = "run.json"
TRAINED_ON = "trained_on.txt"


class RunRecord(BaseModel):
    format_version: int = FORMAT_VERSION
    memeforge: str
    settings: TrainSettings
    init_revision: str
    encoder_revision: str
    data: str  # the version's folder, relative to the run's
    data_checksum: str
    classes: Classes
    device: str
    precision: str
    labelled_rows: int
    weak_rows: int
    epochs_run: int
    best_epoch: int
    threshold: float
    validation: dict[str, float | None] | None
    validated_against: str
    commonest_labels: tuple[str, ...]
    origin: str  # where the weights came from, in words


@dataclass(frozen=True)
class Run:
    folder: Path
    record: RunRecord

    @classmethod
    def open(cls, folder: Path) -> Self:
        remedy = "Make one with `memeforge finetune visualbert`."
        return cls(folder, read_record(folder / RECORD, RunRecord, "a training run", remedy))

    def trained_on(self) -> set[str]:
        """The traces of every meme that these weights have learned from."""
        return set((self.folder / TRAINED_ON).read_text().split())


def trace_of(meme: Meme) -> str:
    """A hash by which to know a meme in another version. Its id would not do: two workspaces may share one."""
    return derive_id(meme.sha256, meme.text or "")
