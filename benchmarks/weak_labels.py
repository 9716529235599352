"""The accuracy of each weak-label rule on real memes whose labels are hidden.

    python benchmarks/weak_labels.py CORPUS FOLDER

CORPUS is as for ocr.py, with `labels` in its rows. FOLDER is for the workspaces. Every other meme keeps its label,
and the rules guess the rest. It then turns a tenth of the kept labels round, to see how `suspects` ranks them.
"""

import argparse
import json
import random
import shutil
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
from ocr import rows_in

import memeforge

TASKS = {
    "any technique": lambda labels: "yes" if labels else "no",
    "Smears": lambda labels: "yes" if "Smears" in labels else "no",
    "Loaded Language": lambda labels: "yes" if "Loaded Language" in labels else "no",
    "all 22 labels": sorted,
}
ALL_IN_TRAIN = {"augment.copies": 0, "split.validation": 0, "split.test": 0, "filter.min_side": 0}


def start(folder, rows, corpus, labels):
    """A new workspace that keeps the last one's measurements."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in [*folder.glob(".memeforge/workspace.sqlite*"), *folder.glob("v*")]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    listed = ({"id": r["id"], "image": str(corpus / "images" / r["image"]), "text": r["text"]} for r in rows)
    (folder / "memes.jsonl").write_text("".join(json.dumps({**r, "label": labels.get(r["id"])}) + "\n" for r in listed))
    memeforge.add(folder / "memes.jsonl", workspace=folder / ".memeforge")


def guesses(folder, rule):
    built = memeforge.build(
        folder / f"v-{rule}", overrides={**ALL_IN_TRAIN, "label.rules": [rule]}, workspace=folder / ".memeforge"
    )
    rows = pq.read_table(built.path / "data", columns=["source_id", "label", "weak_label"]).to_pylist()
    return {
        row["source_id"]: built.manifest.classes.to_names(row["weak_label"]) for row in rows if row["label"] is None
    }


def score(answers, truth):
    """Accuracy, or micro-F1 for lists."""
    pairs = [({a}, {truth[i]}) if isinstance(a, str) else (set(a), set(truth[i])) for i, a in answers.items()]
    return f"{2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs):.3f}" if pairs else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "folder"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    corpus, folder = vars(parser.parse_args()).values()
    rows = rows_in(corpus)
    for task, label_of in TASKS.items():
        truth = {row["id"]: label_of(row["labels"]) for row in rows}
        shown, binary = dict(list(truth.items())[::2]), task != "all 22 labels"
        start(folder, rows, corpus, shown)
        commonest = Counter(name for label in shown.values() for name in ([label] if binary else label)).most_common(3)
        constant = commonest[0][0] if binary else [name for name, _ in commonest]
        for rule in ("teacher", "has-text") if binary else ("teacher",):
            hidden = guesses(folder, rule)
            answers = {meme: answer for meme, answer in hidden.items() if answer is not None}
            usual = [score(dict.fromkeys(some, constant), truth) for some in (answers, hidden)]
            print(f"{task}, {rule}: labels {len(answers)} of {len(hidden)} at {score(answers, truth)};", end=" ")
            print(f"the commonest answer gets {usual[0]} on those and {usual[1]} on all", flush=True)
        if binary:
            turned = set(random.Random(0).sample(sorted(truth), len(truth) // 10))
            start(
                folder, rows, corpus, {i: {"yes": "no", "no": "yes"}[t] if i in turned else t for i, t in truth.items()}
            )
            top = memeforge.suspects(overrides=ALL_IN_TRAIN, workspace=folder / ".memeforge")[:50]
            print(f"{task}, suspects: {sum(s.source_id in turned for s in top)} of the first {len(top)} were turned")


if __name__ == "__main__":
    main()
