"""Pair precision and recall on real reposts, and the leaks that a build leaves, beside an OCR-and-pHash script.

    python benchmarks/real_reposts.py DATASETS OUT [--half tuning]

DATASETS is as for public_sets.py, and OUT takes the workspaces. real_pairs.csv holds the labels: propose_pairs.py
drew the sheets, and a model labelled them. A set of duplicates that has been studied moves to the tuning half.
Tune on one half only, and score the other once you have finished.
"""

import argparse
import csv
import json
import shutil
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

import pyarrow.parquet as pq
from public_sets import SETS, write_manifest
from timing import memeforge, timed

HERE = Path(__file__).resolve().parent
LEAN = ("--set", "label.rules=[]", "--set", "augment.copies=0")


class Labels:
    """Memes are known by their images' names. One that no means proposed counts as a duplicate of none."""

    def __init__(self, half):
        with (HERE / "real_pairs.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        self.other_half = {row["image"] for row in rows if row["half"] != half}
        groups = defaultdict(list)
        for row in rows:
            groups[row["duplicate_of"] or row["image"]].append(row["image"])
        self.duplicates = self.pairs_in(groups.values())
        related = ((row["image"], other) for row in rows for other in row["relatives"].split())
        self.relatives = self.pairs_in(groups[a] + groups[b] for a, b in related) - self.duplicates

    def pairs_in(self, groups):
        pairs = (frozenset(pair) for group in groups for pair in combinations(group, 2))
        return {pair for pair in pairs if not pair <= self.other_half}

    def scores(self, groups):
        found = self.pairs_in(groups)
        right = len(found & self.duplicates)
        return right / max(1, len(found)), right / len(self.duplicates), found - self.duplicates


def leaks(pairs, split_of):
    """Of the pairs with a held-out meme whose repost its source put in train, or left free: all, and those in train."""
    counts = Counter()
    for a, b in (order for pair in pairs for order in (tuple(pair), tuple(pair)[::-1])):
        if split_of[a][1] not in ("train", None) and split_of[b][0] == "train":
            counts.update({"all": 1, "left": split_of[b][1] == "train"})
    return counts["all"], counts["left"]


def built(manifest, names, folder, *options):
    """Each image's split in the version, the groups of duplicates, and the time."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    memeforge("add", manifest, folder=folder)
    seconds = memeforge("build", "--out", "v1", *LEAN, *options, folder=folder).seconds
    shards = sorted((folder / "v1/data").glob("*.parquet"))
    splits = {
        names[source_id]: shard.name.partition("-")[0]
        for shard in shards
        for source_id in pq.read_table(shard, columns=["source_id"])["source_id"].to_pylist()
    }
    return splits, seconds


def groups_in(rows, folder):
    """With no split given, since a held-out meme is never dropped."""
    manifest = write_manifest(folder / "unsplit.jsonl", [{**row, "split": None, "label": None} for row in rows])
    lines = map(json.loads, memeforge("dedupe", manifest, "--json", folder=folder).output.splitlines())
    return [[Path(path).name for path in (group["keep"], *group["duplicates"])] for group in lines]


def every_fifth_held_out(rows):
    """The validation splits are small, so a fifth of train stands in for the test splits, which are never read."""
    return [{**row, "split": "test"} if row["split"] == "train" and not n % 5 else row for n, row in enumerate(rows)]


def report(name, labels, groups, split_of, seconds):
    precision, recall, wrong = labels.scores(groups)
    print(
        f"{name}: precision {precision:.3f}, recall {recall:.3f}, {seconds:.0f} s; "
        f"{len(wrong)} wrong pairs, of which {len(wrong & labels.relatives)} are relatives"
    )
    for kind, pairs in (("reposts", labels.duplicates), ("relatives", labels.relatives)):
        total, left = leaks(pairs, split_of)
        print(f"  {kind} of held-out memes gone from train: {total - left} of {total}, {1 - left / max(1, total):.3f}")


def run_memeforge(sets, out, labels, captions):
    groups, split_of, seconds = [], {}, 0
    for name, rows in sets.items():
        rows = rows if captions else [{**row, "text": None} for row in rows]
        folder, names = (
            out / f"{name}-{'given' if captions else 'read'}",
            {r["id"]: Path(r["image"]).name for r in rows},
        )
        splits, taken = built(write_manifest(folder.with_suffix(".jsonl"), rows), names, folder)
        split_of |= {names[row["id"]]: (row["split"], splits.get(names[row["id"]])) for row in rows}
        groups, seconds = groups + groups_in(rows, folder), seconds + taken
    report(f"memeforge, {'with' if captions else 'without'} the captions", labels, groups, split_of, seconds)


def run_peer(sets, out, labels):
    """At the thresholds that give its best F1 on the very half that is scored."""
    rows = [row for some in sets.values() for row in some]
    run = timed(HERE / "ocr_and_phash.py", write_manifest(out / "all.jsonl", rows), folder=out)
    results = json.loads(run.output.splitlines()[-1])

    def f1(setting):
        precision, recall, _ = labels.scores(results[setting])
        return 2 * precision * recall / max(precision + recall, 1e-9)

    best, given = max(results, key=f1), {Path(row["image"]).name: row["split"] for row in rows}
    leaking = {name for group in results[best] if any(given[name] != "train" for name in group) for name in group}
    split_of = {name: (split, None if split == "train" and name in leaking else split) for name, split in given.items()}
    report(f"OCR and pHash, {best}", labels, results[best], split_of, run.seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("datasets", "out"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--half", choices=("tuning", "held_back"), default="held_back")
    arguments = parser.parse_args()
    labels = Labels(arguments.half)
    sets = {name: every_fifth_held_out(rows(arguments.datasets)) for name, rows in SETS.items()}
    sets = {name: [row for row in rows if Path(row["image"]).is_file()] for name, rows in sets.items()}
    print(f"{len(labels.duplicates)} pairs of duplicates and {len(labels.relatives)} of relatives", flush=True)
    for captions in (True, False):
        run_memeforge(sets, arguments.out, labels, captions)
    run_peer(sets, arguments.out, labels)


if __name__ == "__main__":
    main()
