"""Do the default pipeline's copies and teacher help the align model on real memes?

    python benchmarks/comparisons.py CORPUS

Run it in an empty folder. CORPUS's validation memes are too few to judge by, so every fourth train meme is a test meme.
"""

import argparse
import json
from pathlib import Path

from hateful_text import memeforge


def write(corpus, hide_half):
    Path("memes").mkdir(exist_ok=True)
    train, validation = ((corpus / f"{name}.jsonl").read_bytes().splitlines() for name in ("train", "val"))
    splits = {"test": train[::4], "train": [line for number, line in enumerate(train) if number % 4], "val": validation}
    for split, lines in splits.items():
        rows = [{**row, "image": str(corpus / "images" / row["image"])} for row in map(json.loads, lines)]
        for row in rows[::2] if hide_half and split == "train" else ():
            row["labels"] = None
        Path(f"memes/{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    memeforge("add memes")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus.resolve()
    write(corpus, hide_half=False)
    memeforge("build --out originals --set augment.copies=0")
    memeforge("build --out copies")
    memeforge("compare originals copies --seeds 5")
    write(corpus, hide_half=True)
    memeforge("build --out half --set augment.copies=0 --set label.rules=[]")
    memeforge("build --out taught --set augment.copies=0")
    memeforge("compare half taught --seeds 5")


if __name__ == "__main__":
    main()
