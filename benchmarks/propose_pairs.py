"""Propose real reposts by five independent means, and draw them on contact sheets to be labelled by eye.

    python benchmarks/propose_pairs.py DATASETS OUT

DATASETS is as for public_sets.py. Memes that any means joins form a cluster, and a hash of its first id puts the
cluster in the half for tuning or in the held-back half. The sheets hold offensive content.
"""

import hashlib
import json
import sys
from pathlib import Path

import memeforge

# isort: split
import imagehash
import numpy as np
import torch
from drawing import font
from PIL import Image, ImageDraw, ImageOps
from public_sets import SETS, write_manifest
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer

TILE, COLUMNS, ROWS = 480, 4, 3


def siglip(images):
    from transformers import SiglipVisionModel

    model = SiglipVisionModel.from_pretrained("google/siglip-base-patch16-224", dtype=torch.bfloat16).eval()
    pixels = (torch.tensor(np.array(image.resize((224, 224)))).permute(2, 0, 1) / 127.5 - 1 for image in images)
    with torch.inference_mode():
        return np.array([model(one[None].bfloat16()).pooler_output[0].float().numpy() for one in pixels])


def cosines(vectors):
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return unit @ unit.T


def text_cosines(texts):
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True).fit_transform(texts)
    return (vectors @ vectors.T).toarray()


def proposals(rows, embeddings, read):
    """For each means, a matrix of the pairs that it proposes."""
    hashes = np.array([int(str(imagehash.phash(image)), 16) for image in images_of(rows)], np.uint64)
    small = np.array([np.asarray(image.convert("L").resize((16, 16)), float).ravel() for image in images_of(rows)])
    looks, given, ocr = cosines(embeddings), text_cosines([row["text"] for row in rows]), text_cosines(read)
    words = np.maximum(given, ocr)
    # One template under unrelated captions needs no look, so a loose match of pixels must share a few letters.
    return {
        "siglip": (looks > 0.93) | ((looks > 0.8) & (words > 0.35)),
        "phash": (np.bitwise_count(hashes[:, None] ^ hashes) <= 8) & ((words > 0.2) | (looks > 0.88)),
        "pixels": cosines(small - small.mean(axis=1, keepdims=True)) > 0.995,
        "given caption": given > 0.6,
        "ocr": ocr > 0.6,
    }


def images_of(rows):
    return (Image.open(row["image"]).convert("RGB") for row in rows)


def clusters_of(rows, joined, embeddings):
    """Each in an order that puts similar memes side by side."""
    numbers = connected_components(joined, directed=False)[1]
    clusters = (np.flatnonzero(numbers == number) for number in np.flatnonzero(np.bincount(numbers) > 1))
    ordered = (cluster[leaves_list(linkage(embeddings[cluster], "average", "cosine"))] for cluster in clusters)
    return [[rows[index] for index in cluster] for cluster in ordered]


def half_of(cluster):
    return ("tuning", "held_back")[hashlib.sha256(min(row["id"] for row in cluster).encode()).digest()[0] % 2]


def draw_sheets(clusters, folder):
    """Small clusters share a sheet, and a large one runs over several. Each tile is named CLUSTER.MEMBER."""
    sheets = [[]]
    for number, cluster in enumerate(clusters):
        if len(sheets[-1]) + len(cluster) > COLUMNS * ROWS and sheets[-1]:
            sheets.append([])
        for member, row in enumerate(cluster):
            if len(sheets[-1]) == COLUMNS * ROWS:
                sheets.append([])
            sheets[-1].append((number, member, row))
    folder.mkdir(parents=True)
    for page, tiles in enumerate(sheets):
        sheet = Image.new("RGB", (COLUMNS * TILE, ROWS * (TILE + 26)), "grey")
        for place, (number, member, row) in enumerate(tiles):
            left, top = place % COLUMNS * TILE, place // COLUMNS * (TILE + 26)
            sheet.paste(ImageOps.contain(next(images_of([row])), (TILE - 8, TILE - 4)), (left, top + 26))
            pen = ImageDraw.Draw(sheet)
            pen.rectangle((left, top, left + TILE - 8, top + 25), ("yellow", "cyan")[number % 2])
            pen.text((left + 4, top), f"{number}.{member}", "black", font("DejaVuSans-Bold.ttf", 22))
        sheet.save(folder / f"{page:03}.png", compress_level=1)
    index = {f"{number}.{member}": row for tiles in sheets for number, member, row in tiles}
    (folder / "index.json").write_text(json.dumps({tile: row["image"] for tile, row in index.items()}, indent=0))


def main(datasets, out):
    for name, listed in SETS.items():
        rows = [row for row in listed(datasets) if Path(row["image"]).is_file()]
        read = [reading.text or "" for reading in memeforge.ocr(write_manifest(out / f"{name}.jsonl", rows))]
        embeddings = siglip(images_of(rows))
        clusters = clusters_of(rows, np.any(list(proposals(rows, embeddings, read).values()), axis=0), embeddings)
        for half in ("tuning", "held_back"):
            draw_sheets([cluster for cluster in clusters if half_of(cluster) == half], out / f"{name}-{half}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
