"""Account for the text of two aligned images. A line is the same in both if its words are, or if its pixels are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import permutations

import cv2
import numpy as np
from rapidfuzz.fuzz import partial_ratio

from memeforge.parallel import lazy
from memeforge.stages.dedupe.captions import Caption, Difference, Word, differences, folded, share_found, words_in
from memeforge.stages.dedupe.colour import Mask
from memeforge.stages.dedupe.marks import Placed, corner_stamps, is_mark, is_surround
from memeforge.stages.dedupe.overlay import CHANGED_PIXELS, Overlay

_RESTYLED = 0.3  # the share of a line that changes when it is set in another font or place
_MUCH_LARGER = 1.3  # than a sign, a caption is
_OTHER_FONT = 1.08  # the ratio of two widths of one line; its boxes are found to within a few per cent
_FINE_PRINT = 14  # pixels on the overlay
_CERTAIN = 0.98  # OCR's confidence, which outweighs unchanged pixels there
_RESEMBLES = 60  # per cent of a word's letters that a misreading of it keeps
_READ_ASIDE = 0.6  # of some words' letter triples, which the other image then has in a line that is not its caption


class Change(IntEnum):
    """How the text of one image departs from the other's, from the least to the most."""

    NONE = auto()
    DOUBTFUL = auto()  # some pixels differ, and OCR cannot say that a word does
    EXTENDED = auto()  # one has lines beyond the other's edges
    REWORDED = auto()
    CONFIRMED = auto()  # reworded, and the given captions differ by the same word


@dataclass(frozen=True)
class Lettering:
    """`own`, 0 or 1, says which of the two images a line or a word is from."""

    overlay: Overlay
    sides: tuple[Sequence[Placed], Sequence[Placed]]
    given: tuple[Caption, Caption] | None  # where a dataset or a person gave both
    is_reduced: bool  # OCR saw more than the thumbnails show

    def legible(self, margin: int) -> Mask:
        return self.overlay.mask((p.outline for side in self.sides for p in side if p.line.role != "doubtful"), margin)

    @lazy
    def marks(self) -> set[Placed]:
        a, b = self.sides
        return {p for own, others in ((a, b), (b, a)) for p in own if is_mark(p, own, others, self.overlay)}

    @lazy
    def captions(self) -> list[Placed]:
        return [p for side in self.sides for p in side if p.line.role == "caption" and p not in self.marks]

    @lazy
    def changed(self) -> Mask:
        """The changed strokes that no watermark explains."""
        changed = self.overlay.changed & ~self.overlay.mask((placed.outline for placed in self.marks), margin=4)
        return changed & ~corner_stamps(changed, self.overlay)

    @lazy
    def is_restyled(self) -> bool:
        return any(len(placed.line.text) > 3 and self._is_retyped(placed) for placed in self.captions)

    def is_in_another_font(self) -> bool:
        """Unlike a line that a new word has pushed along, one that was typed afresh has another length."""
        a, b = (
            {folded(Caption.of(p.line.text).joined): p.width for p in side if p in self.captions} for side in self.sides
        )
        return any(
            len(text) > 8 and max(a[text] / b[text], b[text] / a[text]) > _OTHER_FONT for text in a.keys() & b.keys()
        )

    def change(self) -> Change:
        found = max((change for own in (0, 1) for change in self._changes(own)), default=Change.NONE)
        a, b = ([placed for placed in side if self._is_inside(placed)] for side in self.sides)
        if found >= Change.REWORDED and len(a) + len(b) < sum(map(len, self.sides)):
            # The words of a collage's other parts may have been paired with these.
            return Change.EXTENDED if replace(self, sides=(a, b)).change() == Change.NONE else found
        return found

    def shared(self) -> float:
        """How much of one's text the other has too, for the one that has less of its own. 0 if either has none."""
        readings = [Caption.of(" ".join(p.line.text for p in side if p in self.captions)) for side in self.sides]
        shares = [0.0]
        for side, own, other in zip(self.sides, readings, readings[::-1], strict=True):
            lines = [placed for placed in side if placed not in self.marks]
            unchanged = sum(placed.line.width for placed in lines if self._is_unchanged(placed))
            read = sum(placed.line.width for placed in lines if placed.line.role == "caption")
            shares.append(max(unchanged, read * share_found(own, other)) / max(1, sum(p.line.width for p in lines)))
        return max(shares)

    def _changes(self, own: int) -> Iterator[Change]:
        side = self.sides[own]
        lines = [p for p in side if p in self._unmatched and not self._is_retyped(p)]
        lines = [placed for placed in lines if not self._is_unchanged(placed) or self._differs_in_fine_print(placed)]
        outside = [placed for placed in lines if not self._is_inside(placed)]
        if outside and not is_surround(outside, [p for p in side if p in self.captions and p not in outside], side):
            yield Change.EXTENDED
        yield from (self._change_in(placed, own) for placed in lines if placed not in outside)
        smudged = (placed for placed in side if placed.line.role == "doubtful" and placed not in self.marks)
        if any(self._count_changed(placed) >= 2 * CHANGED_PIXELS for placed in smudged) and not self.is_restyled:
            yield Change.DOUBTFUL

    def _change_in(self, placed: Placed, own: int) -> Change:
        found = [difference for difference in self._unmatched[placed] if not difference.is_misreading]
        if (
            any(self._surplus(word, own) > 0 for difference in found for word in difference[own])
            and not placed.is_brief
        ):
            return Change.CONFIRMED
        rivals = [self.sides[1 - own][word.line] for difference in found for word in difference[1 - own]]
        stands_alone = placed.share_under(rivals, self.overlay) == 0
        if found and stands_alone and (placed.is_brief or len(placed.line.text) == 1):
            larger = (other for other in self.sides[1 - own] if other.height > _MUCH_LARGER * placed.height)
            retyped = [other for other in larger if other in self.captions and self._is_retyped(other)]
            # A sign in the scene that the other's caption hides; or else a label, or a watermark in the middle.
            return Change.NONE if placed.share_under(retyped, self.overlay) > 0.6 else Change.DOUBTFUL
        return Change.REWORDED if any(self._is_rewording(difference, own) for difference in found) else Change.DOUBTFUL

    def _is_rewording(self, difference: Difference, own: int) -> bool:
        """This image has a word for certain that the other has not, however that may have been misread."""
        letters, rival = difference.letters[own], difference.letters[1 - own]
        if len(difference[own]) > 1 and any(letters in other.letters[1 - own] for other in self._differences):
            return False  # it may only have been read in another order
        all_sure = all(word.is_sure for side in difference for word in side)
        return any(w.is_sure and (all_sure or partial_ratio(w.text, rival) < _RESEMBLES) for w in difference[own])

    def _surplus(self, word: Word, own: int) -> int:
        """How many more times this image's given caption has the word than the other's has."""
        if self.given is None:
            return 0
        return self.given[own].words.count(word.text) - self.given[1 - own].words.count(word.text)

    @lazy
    def _differences(self) -> list[Difference]:
        """Without watermarks, and without the words that the other has in lines that are not its caption."""
        aside = [Caption.of(" ".join(p.line.text for p in side if p.line.role != "caption")) for side in self.sides]

        def own_words(words: Sequence[Word], own: int) -> list[Word]:
            words = [word for word in words if self.sides[own][word.line] not in self.marks]
            together = Caption.of(" ".join(word.text for word in words))
            return [] if len(together.joined) > 2 and share_found(together, aside[1 - own]) >= _READ_ASIDE else words

        a, b = (words_in([placed.line for placed in side]) for side in self.sides)
        left = (Difference(own_words(found.a, 0), own_words(found.b, 1)) for found in differences(a, b))
        return [found for found in left if found.edits and not self._is_ocrs_own(found)]

    def _is_ocrs_own(self, difference: Difference) -> bool:
        """The given captions are equal, and OCR only skipped some of their words or misread a letter."""
        if self.given is None or self.given[0].joined != self.given[1].joined:
            return False
        skipped = not all(difference) and "".join(difference.letters) in self.given[0].joined
        return skipped or difference.is_slight

    @lazy
    def _unmatched(self) -> dict[Placed, list[Difference]]:
        """The caption lines with words that the other image was not read to have in that place."""
        found: dict[Placed, list[Difference]] = {}
        for difference in self._differences:
            for words, side in zip(difference, self.sides, strict=True):
                for line in {word.line for word in words}:
                    found.setdefault(side[line], []).append(difference)
        return found

    def _is_retyped(self, placed: Placed) -> bool:
        """The other has its words too, in another font or place."""
        if not all(difference.is_misreading for difference in self._unmatched.get(placed, ())):
            return False
        return not self._is_inside(placed) or self._count_changed(placed) > _RESTYLED * self._area(placed)

    def _differs_in_fine_print(self, placed: Placed) -> bool:
        """A changed word moves too few of its pixels to be seen, but OCR is certain of one."""
        swaps = (found for found in self._unmatched[placed] if all(found) and all(len(side) == 1 for side in found))
        whole = (found for found in swaps if not any(a in b for a, b in permutations(found.letters)))  # not clipped
        is_certain = any(all(side[0].confidence >= _CERTAIN for side in found) for found in whole)
        return self.is_reduced and placed.height < _FINE_PRINT and is_certain

    def _is_unchanged(self, placed: Placed) -> bool:
        return self._is_inside(placed) and self._count_changed(placed) < CHANGED_PIXELS

    def _is_inside(self, placed: Placed) -> bool:
        return bool((self.overlay.inner & self.overlay.mask([placed.outline])).sum() > 0.15 * self._area(placed))

    def _count_changed(self, placed: Placed) -> int:
        return int((self.changed & self.overlay.mask([placed.outline])).sum())

    @staticmethod
    def _area(placed: Placed) -> float:
        return float(cv2.contourArea(placed.outline.astype(np.float32)))
