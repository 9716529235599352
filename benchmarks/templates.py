"""Real memes that share templates and are all different: how many stay, and how well `split.by=template` parts them.

    python benchmarks/templates.py DATASETS OUT [--language en]

DATASETS holds the folder `multi3hate`, as its authors ship it. OUT takes the workspaces.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import pyarrow.parquet as pq
from public_sets import write_manifest

import memeforge

LEAN = {"label.rules": [], "augment.copies": 0}


def multi3hate(datasets, language):
    home = datasets / "multi3hate/data"
    images = {path.stem: path for path in (home / "memes" / language).glob("*/*.jpg")}
    with (home / f"captions/{language}.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            text, image = row["Translation"].replace("<sep>", " "), images[row["Meme ID"]]
            yield {
                "id": f"{language}-{row['Meme ID']}",
                "image": str(image),
                "text": text,
                "template": image.parent.name,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("datasets", "out"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--language", default="en")
    arguments = parser.parse_args()
    rows, out = list(multi3hate(arguments.datasets, arguments.language)), arguments.out / arguments.language
    for by in ("family", "template"):
        memeforge.add(write_manifest(out / "memes.jsonl", rows), workspace=out / "workspace")
        built = memeforge.build(out / by, overrides=LEAN | {"split.by": by}, resplit=True, workspace=out / "workspace")
        splits = defaultdict(set)
        for shard in built.path.glob("data/*.parquet"):
            for template in pq.read_table(shard, columns=["meta_template"])["meta_template"].to_pylist():
                splits[template].add(shard.name.partition("-")[0])
        sizes = {name: split.rows for name, split in built.manifest.splits.items()}
        spanning = sum(len(names) > 1 for names in splits.values())
        print(f"By {by}: kept {sizes} of {len(rows)}; {spanning} of {len(splits)} templates span splits")


if __name__ == "__main__":
    main()
