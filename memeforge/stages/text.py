"""Caption text in a form that can be judged and compared."""

import re
import unicodedata

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u201a\u2032\u00b4`", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"'),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
    }
)
_ACCENT = re.compile("[\u0300-\u036f]")


def plain(text: str) -> str:
    """Straighten quotes and dashes, undo ligatures and remove accents."""
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text.translate(_PLAIN)))


def words(text: str) -> list[str]:
    """Lower-case words without punctuation. An emoji or a sign of comparison counts as a word."""
    found = re.findall(r"[^\W_]+|[<>=+]|[^\x00-\x7f\w\s]", plain(text).casefold().replace("'", ""))
    return [word for word in found if word[0].isalnum() or unicodedata.category(word)[0] in "SM"]
