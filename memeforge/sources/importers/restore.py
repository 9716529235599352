"""Find the rows that a published dataset withheld among the user's own memes."""

import shlex
from collections import Counter
from dataclasses import replace

from memeforge.meme import TEST, TRAIN, VALIDATION, Assignment
from memeforge.sources.importers.listing import Listing
from memeforge.workspace import Workspace


def restored(listing: Listing, workspace: Workspace) -> tuple[Listing, dict[str, Assignment]]:
    """The listing without the rows that are here already, and the sides that the dataset gave those.

    A row of which only the picture is here takes that picture. The rest are left to their URLs.
    """
    rows, sides, lacking = [], {}, Counter[str]()
    for row in listing.rows:
        own = workspace.db.entry(row.name) if row.withheld else None
        if row.withheld is None:
            rows.append(row)
        elif own and own.picture and row.label is None and row.withheld.sha256 in (None, own.picture.sha256):
            side = next((side for side in (VALIDATION, TEST) if str(row.split).startswith(side)), TRAIN)
            sides[own.id] = Assignment(side, kept=True)
        elif picture := workspace.db.picture(row.withheld.sha256):
            text = own.text if own and own.picture == picture else None
            rows.append(replace(row, path=workspace.store.path(picture.sha256, picture.suffix), text=text))
        else:
            rows.append(row)
            lacking[row.withheld.source] += not row.url
    notes = [
        f"Withheld rows that your own sources already hold, and that a build will take from there: {len(sides):,}."
    ] * bool(sides)
    notes += [
        f"{count:,} withheld rows come from {source}. To restore them, add your own copy of it "
        f"(`memeforge add PATH --name {shlex.quote(source)}`), and then this dataset again."
        for source, count in sorted(lacking.items())
        if count
    ]
    return replace(listing, rows=rows, notes=(*listing.notes, *notes)), sides
