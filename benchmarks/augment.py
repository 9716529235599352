"""Whether captions survive augmentation, and whether replaced captions are gone and their successors legible.

    python benchmarks/augment.py CORPUS

CORPUS is as for ocr.py. Its splits are ignored, so that every meme gets copies.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from ocr import accuracy, transcriptions, words

import memeforge


def read(paths):
    return [reading.text for reading in memeforge.ocr(list(paths))]


def share(wanted, found):
    return sum((some & others).total() for some, others in zip(wanted, found, strict=True)) / sum(
        c.total() for c in wanted
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    truth = transcriptions(parser.parse_args().corpus)
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder, "memes.jsonl")
        manifest.write_text("".join(json.dumps({"image": path, "text": text}) + "\n" for path, text in truth.items()))
        print("originals:", accuracy(truth.values(), read(truth)))
        for name, count in (("copies", 1), ("restyles", 1), ("swaps", len(truth))):
            overrides = {"augment.copies": 0, f"augment.{name}": count}
            result = memeforge.augment(manifest, out=Path(folder, name), overrides=overrides)
            texts = read(copy.path for copy in result.copies)
            print(
                f"{name}: {len(texts)} drawn, not drawn {result.not_drawn},",
                accuracy([c.text for c in result.copies], texts),
            )
        found, new = ([Counter(words(text)) for text in some] for some in (texts, [c.text for c in result.copies]))
        old = [Counter(words(truth[str(copy.parent)])) for copy in result.copies]
        # A word that both captions have, such as "the", says nothing about the erasing.
        only_old = [Counter({w: n for w, n in was.items() if w not in now}) for was, now in zip(old, new, strict=True)]
        print(f"swaps: OCR finds {share(only_old, found):.1%} of the old words and {share(new, found):.1%} of the new")


if __name__ == "__main__":
    main()
