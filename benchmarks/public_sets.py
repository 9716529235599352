"""HarMeme's and MultiOFF's train and validation splits, as manifests that `memeforge add` reads.

    python benchmarks/public_sets.py DATASETS OUT

DATASETS holds the folders `harmeme` and `multioff`, as their authors ship them. The test splits are never read.
"""

import csv
import json
import sys
from pathlib import Path


def harmeme(datasets):
    """With "somewhat" and "very" harmful as one class, as is usual."""
    home = datasets / "harmeme/data/datasets/memes/defaults"
    for split, file in (("train", "train.jsonl"), ("validation", "val.jsonl")):
        for row in map(json.loads, (home / "annotations" / file).read_text(encoding="utf-8").splitlines()):
            label = "not_harmful" if row["labels"][0] == "not harmful" else "harmful"
            image = str(home / "images" / row["image"])
            yield {"id": row["id"], "image": image, "text": row["text"], "label": label, "split": split}


def multioff(datasets):
    home = datasets / "multioff"
    for split in ("Training", "Validation"):
        with (home / f"Split Dataset/{split}_meme_dataset.csv").open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                yield {
                    "id": row["image_name"],
                    "image": str(home / "Labelled Images" / row["image_name"]),
                    "text": row["sentence"],
                    "label": "offensive" if row["label"] == "offensive" else "not_offensive",
                    "split": "train" if split == "Training" else "validation",
                }


SETS = {"harmeme": harmeme, "multioff": multioff}


def write_manifest(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


if __name__ == "__main__":
    for name, rows in SETS.items():
        print(write_manifest(Path(sys.argv[2], f"{name}.jsonl"), rows(Path(sys.argv[1]).resolve())))
