"""`make messages`: finds the texts to translate, updates each language's .po file and compiles it, with Babel."""

import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.utils.translation.template import templatize

from desk.languages import ENGLISH, LANGUAGES

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ("catalog/**/*.py", "conversations/**/*.py", "desk/**/*.py", "templates/**/*.html")
TRANSLATED = [language for language in LANGUAGES if language != ENGLISH]
KEYWORDS = {
    **DEFAULT_KEYWORDS,
    "gettext_noop": None,
    **{f"{name}_lazy": DEFAULT_KEYWORDS[name] for name in ("gettext", "ngettext", "pgettext", "npgettext")},
}
# Before Python 3.12, Babel does not look inside an f-string.
_IN_AN_F_STRING = re.compile(r"""\{(?:_|n?p?gettext\w*)\(["']""")
# What a translation must keep. A straight double quote or a tag of its own would break the page's HTML.
_KEPT = re.compile(r"""\{[^{}]*\}|%\(\w+\)s|\*\*|[{}%<>"]""")


def po_file(language: str) -> Path:
    return ROOT / "conversations" / "locale" / language / "LC_MESSAGES" / "django.po"


def extracted() -> Catalog:
    texts = Catalog()
    for path in sorted(path for pattern in SOURCES for path in ROOT.glob(pattern)):
        if code := _as_python(path):
            messages = extract("python", io.BytesIO(code.encode()), KEYWORDS, ["Translators:"], strip_comment_tags=True)
            for line, text, comments, context in messages:
                place = (path.relative_to(ROOT).as_posix(), line)
                texts.add(text, locations=[place], auto_comments=comments, context=context)
    return texts


def updated(language: str, texts: Catalog) -> Catalog:
    """Returns the language's translations of exactly these texts. A new text has an empty one."""
    path = po_file(language)
    if path.exists():
        catalogue = read_po(io.BytesIO(path.read_bytes()), abort_invalid=True)
    else:
        header = f"# {LANGUAGES[language]} for Factdesk. Say here who or what translated it."
        catalogue = Catalog(language, header_comment=header, project="Factdesk", fuzzy=False)
    catalogue.update(texts, no_fuzzy_matching=True, update_creation_date=False)
    return catalogue


def compiled(catalogue: Catalog) -> bytes:
    file = io.BytesIO()
    write_mo(file, catalogue)
    return file.getvalue()


def problems(catalogue: Catalog) -> Iterator[str]:
    for message in catalogue:
        if message.id and (problem := _problem(message)):
            yield f"{problem}: {message.id!r}"


def _as_python(path: Path) -> str:
    """Returns a module or template as Python that Babel can read, or "" if it has nothing to translate."""
    source = path.read_text(encoding="utf-8")
    if path.suffix == ".html":
        # The template's indentation would be a syntax error.
        source = re.sub(r"(?m)^[ \t]+", "", templatize(source))
    elif _IN_AN_F_STRING.search(source):
        raise ValueError(f"{path} translates a text inside an f-string, where it cannot be found. Move it out.")
    return source if "gettext" in source else ""


def _problem(message: Message) -> str:
    """Returns what is wrong with the message's translation, or ""."""
    english = message.id if isinstance(message.id, str) else message.id[-1]
    forms = [message.string] if isinstance(message.string, str) else message.string
    if message.fuzzy or not forms or not all(forms):
        return "no translation"
    is_alike = all(sorted(_KEPT.findall(form)) == sorted(_KEPT.findall(english)) for form in forms)
    return "" if is_alike else "other placeholders or markup than the English"


def main() -> int:
    texts = extracted()
    faults: list[str] = []
    for language in TRANSLATED:
        catalogue = updated(language, texts)
        path = po_file(language)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            write_po(file, catalogue, width=120, include_lineno=False, ignore_obsolete=True)
        path.with_suffix(".mo").write_bytes(compiled(catalogue))
        faults.extend(f"{path.relative_to(ROOT)}: {problem}" for problem in problems(catalogue))
    print("\n".join(faults) or f"{len(texts)} texts are translated into {', '.join(TRANSLATED)}.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
