"""What changed from one version to another."""

from dataclasses import dataclass
from typing import Any

from memeforge.dataset.reader import Version

_COLUMNS = ("id", "text", "label", "weak_label", "sha256")


@dataclass(frozen=True)
class Change:
    id: str  # a row's, or a setting's name
    before: Any
    after: Any


@dataclass(frozen=True)
class Diff:
    added: list[str]
    removed: list[str]
    relabelled: list[Change]
    reguessed: list[Change]  # in `weak_label`
    recaptioned: list[Change]
    new_pictures: list[Change]
    moved: list[Change]  # to another split
    settings: list[Change]  # with the models and the sources

    def counts(self) -> dict[str, int]:
        return {name.replace("_", " "): len(items) for name, items in vars(self).items() if name != "settings"}


def diff(before: Version, after: Version) -> Diff:
    import pyarrow.compute as pc

    old, new = before.table(_COLUMNS), after.table(_COLUMNS)
    places = pc.index_in(new["id"], old["id"])
    stayed, was = new.filter(places.is_valid()), old.take(places.drop_null())

    def changes(column: str) -> list[Change]:
        values = [table[column].to_pylist() for table in (was, stayed)]
        if column.endswith("label"):  # by name, since a later version may have more classes
            values = [
                list(map(v.manifest.classes.to_names, some)) for v, some in zip((before, after), values, strict=True)
            ]
        rows = [row for row, (a, b) in enumerate(zip(*values, strict=True)) if a != b]
        return [Change(stayed["id"][row].as_py(), values[0][row], values[1][row]) for row in rows]

    return Diff(
        new["id"].filter(places.is_null()).to_pylist(),
        old["id"].filter(pc.invert(pc.is_in(old["id"], new["id"]))).to_pylist(),
        relabelled=changes("label"),
        reguessed=changes("weak_label"),
        recaptioned=changes("text"),
        new_pictures=changes("sha256"),
        moved=changes("split"),
        settings=_changed_settings(before, after),
    )


def _changed_settings(before: Version, after: Version) -> list[Change]:
    old, new = (
        {
            **{f"{stage}.{key}": value for stage, keys in manifest.pipeline.items() for key, value in keys.items()},
            **{f"model for {use}": name for use, name in manifest.models.items()},
            **{f"memes from {source.name}": source.inputs for source in manifest.sources},
            "classes": list(manifest.classes.names),
        }
        for manifest in (before.manifest, after.manifest)
    )
    return [Change(name, old.get(name), new.get(name)) for name in {**old, **new} if old.get(name) != new.get(name)]
