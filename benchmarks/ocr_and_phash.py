"""What a careful user would write to find reposts: near perceptual hashes, and near captions by OCR.

    python benchmarks/ocr_and_phash.py MANIFEST

It reads with memeforge's OCR, the best that ocr.py has measured, so that only the matching differs.
It prints the groups that each pair of thresholds gives, as JSON. real_reposts.py runs it, and takes the best.
"""

import json
import re
import sys
from itertools import product
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image
from rapidfuzz import fuzz, process
from scipy.sparse.csgraph import connected_components

import memeforge

paths = [Path(json.loads(line)["image"]) for line in Path(sys.argv[1]).read_text().splitlines()]
texts = [re.sub(r"\W", "", (reading.text or "").lower()) for reading in memeforge.ocr(sys.argv[1])]
assert len(texts) == len(paths)
hashes = np.array([int(str(imagehash.phash(Image.open(path))), 16) for path in paths], np.uint64)
distances = np.bitwise_count(hashes[:, None] ^ hashes)
similarities = process.cdist(texts, texts, scorer=fuzz.ratio, dtype=np.uint8, workers=-1)

results = {}
for distance, similarity in product(range(4, 41, 4), range(50, 100, 5)):
    numbers = connected_components((distances <= distance) & (similarities >= similarity), directed=False)[1]
    groups = (np.flatnonzero(numbers == number) for number in np.flatnonzero(np.bincount(numbers) > 1))
    results[f"distance {distance}, similarity {similarity}"] = [[paths[n].name for n in group] for group in groups]
print(json.dumps(results))
