"""Read a version with pyarrow alone."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from memeforge.dataset.manifest import MANIFEST, Manifest
from memeforge.errors import MemeforgeError
from memeforge.files import file_sha256
from memeforge.meme import Meme
from memeforge.records import read_record

_MEME_COLUMNS = ("id", "source_id", "text", "text_source", "label", "weak_label", "label_source", "parent_id", "sha256")


@dataclass(frozen=True)
class Version:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Self:
        remedy = "Make one with `memeforge build --out NAME`."
        return cls(folder, read_record(folder / MANIFEST, Manifest, "a dataset version", remedy))

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def damaged_files(self) -> list[str]:
        paths = {name: self.folder / name for name in self.manifest.checksums}
        return [n for n, path in paths.items() if not path.is_file() or file_sha256(path) != self.manifest.checksums[n]]

    def checked(self) -> Self:
        if damaged := self.damaged_files():
            raise MemeforgeError(f"{self.folder / damaged[0]} is missing or has changed. Build the version again.")
        return self

    def schema(self) -> pa.Schema:
        return pq.read_schema(self.folder / next(iter(self.manifest.splits.values())).files[0])

    def rows(self, split: str, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        for name in self.manifest.splits[split].files:
            with pq.ParquetFile(self.folder / name) as file:
                for group in range(file.num_row_groups):
                    yield from file.read_row_group(group, list(columns)).to_pylist()

    def memes(self, split: str) -> list[Meme]:
        """What training and scoring need of a split's rows. An absent split has none."""
        if self.manifest.withheld:
            raise MemeforgeError(
                f"{self.folder} is a published form with withheld pictures. Use the version that it was made from."
            )
        names = self.manifest.classes.to_names
        rows = self.rows(split, _MEME_COLUMNS) if split in self.manifest.splits else ()
        return [
            Meme(**{**row, "label": names(row["label"]), "weak_label": names(row["weak_label"])}, split=split)
            for row in rows
        ]

    def table(self, columns: Sequence[str]) -> pa.Table:
        """These columns of every row, and its split."""
        parts = [
            (split, pq.ParquetFile(self.folder / name).read(list(columns)))
            for split, info in self.manifest.splits.items()
            for name in info.files
        ]
        return pa.concat_tables(part.append_column("split", pa.repeat(split, len(part))) for split, part in parts)

    def pictures_of(self, memes: Iterable[Meme]) -> Iterator[tuple[str, bytes]]:
        """Every picture of the splits that these memes are in."""
        for split in dict.fromkeys(str(meme.split) for meme in memes):
            yield from ((row["sha256"], row["image"]["bytes"]) for row in self.rows(split, ["sha256", "image"]))


def parents_of(row: dict[str, Any]) -> list[str]:
    """The memes that a copy took its picture and its caption from."""
    donor = json.loads(row["augmentation"]).get("caption_of") if row["augmentation"] else None
    return [meme_id for meme_id in (row["parent_id"], donor) if meme_id]
