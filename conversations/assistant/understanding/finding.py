"""Finds items from words that are not a whole title: part of a name, a category, or a need."""

from dataclasses import dataclass

from catalog.evidence import ITEMS, Filter, Record
from catalog.text.passages import item_text
from catalog.text.words import name_words, singular
from conversations.assistant.language import COLOURS, SIZES, root, roots
from conversations.assistant.protocols import Catalogue
from conversations.assistant.understanding.clause import Token

MAX_NAMED = 2000
MAX_READ = 60
ALTERNATIVES = 3
SAME_THING = 0.72  # Between two words: "sneaker" and "trainer".
NEAR, RELATED, MARGIN = 0.42, 0.35, 0.06


@dataclass(frozen=True)
class Candidate:
    record: Record
    similarity: float
    coverage: float  # The share of the customer's topic words that the item's text has.

    @property
    def score(self) -> float:
        return self.similarity + 0.25 * self.coverage


def by_name(tokens: list[Token], catalogue: Catalogue) -> Filter | None:
    """Items whose category or title has every one of the words. Sizes and colours may be left for the variants."""
    said = [singular(token.word) for token in tokens]
    plain = [word for word in said if not may_be_option(word)]
    found = _by_words(said, catalogue)
    if found is None and plain and plain != said and (found := _by_words(plain, catalogue)):
        wanted = {root(word) for word in said if word not in plain}
        ids = found.entries or catalogue.filter(found, MAX_READ)
        fitting = [item.id for item in catalogue.read(ids[:MAX_READ]) if _has_options(item, wanted)]
        return Filter(entries=tuple(fitting)) if fitting else None
    if found and len(found.entries) == 1 and len(said) > 1 and tokens[-1].is_plural:
        return _with_its_kind(found.entries[0], tokens, catalogue)
    return found


def _with_its_kind(entry: int, tokens: list[Token], catalogue: Catalogue) -> Filter:
    """ "Bike locks" are all the locks described as for bikes, not only the one called "Bike Lock"."""
    kind = Filter(categories=(catalogue.lexicon.names[entry].category,))
    is_of_the_kind = root(tokens[-1].word) in _heads(kind.categories[0])
    if not is_of_the_kind or any(tokens[-1].word in item.title.lower() for item in catalogue.read([entry])):
        return Filter(entries=(entry,))
    wanted = {root(token.word) for token in tokens}
    alike = [item.id for item in catalogue.read(catalogue.filter(kind, MAX_READ)) if wanted <= roots(item_text(item))]
    return Filter(entries=tuple(sorted({entry, *alike})))


def may_be_option(word: str) -> bool:
    return word in COLOURS or word in SIZES or word in ("extra", "cm", "mm") or word[0].isdecimal()


def _has_options(item: Record, wanted: set[str]) -> bool:
    options = " ".join(f"{offer.label} {offer.label.replace(' ', '')}" for offer in item.offers)
    have = {SIZES.get(word, word) for word in roots(f"{item.title} {item.keywords} {options}")}
    have |= {size for spelling, size in SIZES.items() if root(spelling) in have}
    return all(word in have or SIZES.get(word) in have or SIZES.get(f"{word}e") in have for word in wanted)


def _by_words(said: list[str], catalogue: Catalogue) -> Filter | None:
    lexicon = catalogue.lexicon
    categories = {category: tuple(map(root, name_words(category))) for category in lexicon.categories()}
    wanted = {root(word) for word in said}
    # "Bikes" means the category "Road Bikes", not "Bike Racks".
    headed = [name for name, parts in categories.items() if parts and wanted <= set(parts) and _heads(name) & wanted]
    if headed:
        return _with_namesakes(sorted(headed), said, catalogue)
    titled = {word: lexicon.with_word(word) for word in said}
    candidates = set.intersection(*titled.values()) or {
        entry
        for entry in set().union(*titled.values())
        if all(
            entry in ids or root(word) in categories.get(lexicon.names[entry].category, ())
            for word, ids in titled.items()
        )
    }
    if candidates:
        exact = [entry for entry in candidates if len(said) > 1 and sorted(lexicon.names[entry].words) == sorted(said)]
        # "The X5" is the Aurio X5, not the Aurio X5 Pro.
        if not exact and any(map(str.isdigit, said[-1])):
            exact = [entry for entry in candidates if list(lexicon.names[entry].words[-len(said) :]) == said]
        return Filter(entries=tuple(sorted(exact or candidates)[:MAX_NAMED]))
    within = [name for name, parts in categories.items() if wanted <= set(parts)]
    return Filter(categories=tuple(sorted(within))) if within else None


def _with_namesakes(categories: list[str], said: list[str], catalogue: Catalogue) -> Filter:
    """ "Tours" means the category "Walking tours", and also the "Food Tour" that is filed elsewhere."""
    names = catalogue.lexicon.names
    titled = (
        set() if any(list(name_words(name)) == said for name in categories) else catalogue.lexicon.with_word(said[-1])
    )
    elsewhere = [
        id_ for id_ in titled if names[id_].category not in categories and list(names[id_].words[-len(said) :]) == said
    ]
    found = Filter(categories=tuple(categories))
    return Filter(entries=tuple(sorted([*catalogue.filter(found, MAX_NAMED), *elsewhere]))) if elsewhere else found


def _heads(category: str) -> set[str]:
    """The last word of each part of a name such as "Hats & Gloves"."""
    parts = category.replace(" and ", "&").replace(",", "&").replace("/", "&").replace(">", "&").split("&")
    return {root(words[-1]) for part in parts if (words := name_words(part))}


def by_synonym(tokens: list[Token], catalogue: Catalogue) -> Filter | None:
    """A category that the customer calls something else."""
    names = sorted(catalogue.lexicon.categories())[:500]
    scores = catalogue.similarities(" ".join(token.word for token in tokens), [name.lower() for name in names])
    fitting = [name for name, score in zip(names, scores, strict=True) if score >= max(SAME_THING, max(scores) - 0.03)]
    return Filter(categories=tuple(fitting)) if fitting and len(tokens) == 1 else None


def by_meaning(text: str, tokens: list[Token], catalogue: Catalogue) -> list[Candidate]:
    """The items nearest to the words, best first, however far they are."""
    hits = catalogue.search(ITEMS, text, [token.word for token in tokens])
    records = {record.id: record for record in catalogue.read(hit.entry for hit in hits) if record.is_available}
    said = {root(token.word) for token in tokens}
    candidates = [
        Candidate(record, hit.similarity, len(said & roots(item_text(record))) / max(len(said), 1))
        for hit in hits
        if (record := records.get(hit.entry))
    ]
    return sorted(candidates, key=lambda candidate: -candidate.score)


def good_enough(candidates: list[Candidate], is_a_need: bool) -> list[Record]:
    """A thing asked for by name must have all its words. A need only has to be near."""
    complete = [candidate for candidate in candidates if candidate.coverage == 1 and candidate.similarity >= 0.2]
    if complete or not is_a_need:
        return [candidate.record for candidate in complete if candidate.score >= complete[0].score - 2.5 * MARGIN]
    return [c.record for c in candidates if c.score >= max(NEAR, candidates[0].score - MARGIN)]


def alternatives(candidates: list[Candidate]) -> tuple[Record, ...]:
    return tuple(candidate.record for candidate in candidates[:ALTERNATIVES] if candidate.similarity >= RELATED)
