"""Finds the items whose whole title or code is in a text, in any language."""

from catalog.records import Ref
from catalog.text.lexicon import Lexicon
from catalog.text.words import name_words, words

LONGEST_CODE = 10  # words
MAX_NAMED = 12


def named_in(text: str, lexicon: Lexicon) -> list[Ref]:
    """The first few such items, each once. A code picks its variants too."""
    refs: dict[int, Ref] = {}
    for ref in (*_by_code(words(text), lexicon), *_by_title(name_words(text), lexicon)):
        refs.setdefault(ref.entry, ref)
    return list(refs.values())[:MAX_NAMED]


def _by_title(text: tuple[str, ...], lexicon: Lexicon) -> list[Ref]:
    refs = []
    start = 0
    while start < len(text):
        length, entries = lexicon.title_at(text, start)
        refs += [Ref(entry) for entry in entries]
        start += length if entries else 1
    return refs


def _by_code(text: list[str], lexicon: Lexicon) -> list[Ref]:
    refs = []
    for start in range(len(text)):
        code = ""
        longest: list[Ref] = []  # AB-1-XL does not name AB-1.
        for word in text[start : start + LONGEST_CODE]:
            code += word
            longest = lexicon.with_code(code) or longest
        refs += longest
    return refs
