"""Keeps a process's lexicon current with the catalogue."""

import threading
from collections import defaultdict

from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from catalog.entries.snapshots import batches
from catalog.entries.versions import refresh_passages
from catalog.models import Attribute, CatalogueState, Entry, Variant
from catalog.models.entries import PASSAGE_FORMAT, STAGED, STAGED_KINDS
from catalog.records import ATTRIBUTE, CATEGORY, ITEM, OPTION, Facet
from catalog.text.lexicon import Lexicon, Name
from catalog.text.passages import LONGEST_LABEL

DESCRIPTIONS_LEARNED, LEARNED_OF_EACH = 1000, 1500  # For mending typos. More would slow the start.
LARGE_IMPORT, BATCH = 2000, 500  # Entries. Fewer than a large import has are learned in a tenth of a second.
_ITEM_KINDS = (ITEM, STAGED + ITEM)


class CurrentLexicon:
    def __init__(self) -> None:
        self._lexicon, self._revision = Lexicon(), -1
        self._next: _NextLexicon | None = None
        self._updating = threading.Lock()

    def get(self) -> tuple[Lexicon, int]:
        """With the catalogue's revision. Turns wait, as old names would give "Bench Cover" the price of "Bench"."""
        with self._updating:
            self._catch_up()
            return self._lexicon, self._revision

    def learn_ahead(self) -> bool:
        """Learns one batch while a large import is staged, so that no turn waits for it. False if none was left."""
        if not (self._next or self._import_is_large()):
            return False
        with self._updating:
            has_ended = self._next and not self._next.is_awaited()
            self._catch_up()
            if has_ended:  # If it is still here, the import was abandoned.
                self._next = None
            if self._next is None and self._import_is_large():
                self._next = _NextLexicon(self._revision)
            return bool(self._next and self._next.learn_a_batch())

    def _import_is_large(self) -> bool:
        """Beside the catalogue too, as all of that is learned again."""
        return Entry.objects.filter(kind__in=STAGED_KINDS).count() >= max(LARGE_IMPORT, len(self._lexicon.names) // 4)

    def _catch_up(self) -> None:
        state = CatalogueState.load()
        if state.passage_format != PASSAGE_FORMAT:
            refresh_passages()
        if state.revision == self._revision:
            return
        if (ahead := self._next) and not ahead.is_awaited():
            self._next = None
            if state.last_deletion <= ahead.revision and ahead.finish():
                self._lexicon, self._revision = ahead.lexicon, state.revision
                return
        if state.last_deletion > self._revision:
            self._lexicon, self._revision = Lexicon(), -1
        _learn(self._lexicon, _changed_since(self._revision))
        self._revision = state.revision


class _NextLexicon:
    """The lexicon as it will be once the staged entries are switched on. No turn sees it until then."""

    def __init__(self, revision: int) -> None:
        self.lexicon, self.revision = Lexicon(), revision
        self._staged: list[int] = []
        self._live: list[int] = []
        self._last_id = 0

    def is_awaited(self) -> bool:
        staged = Entry.objects.filter(kind__in=STAGED_KINDS)
        return (staged.filter(id=self._staged[0]) if self._staged else staged).exists()

    def learn_a_batch(self) -> bool:
        if rows := list(Entry.objects.filter(id__gt=self._last_id).order_by("id").values_list("id", "kind")[:BATCH]):
            for learned, are_staged in ((self._live, False), (self._staged, True)):
                if ids := [id_ for id_, kind in rows if (kind in STAGED_KINDS) == are_staged]:
                    _learn(self.lexicon, Entry.objects.filter(id__in=ids), max(0, DESCRIPTIONS_LEARNED - len(learned)))
                    learned += ids
            self._last_id = rows[-1][0]
        return bool(rows)

    def finish(self) -> bool:
        """Learns what is left. False if the staged entries were discarded, or if learning them afresh is less work."""
        versions = dict(_changed_since(self.revision).values_list("id", "version"))
        if not versions.keys() >= set(self._staged):
            return False
        left = versions.keys() - {id_ for id_ in self._staged if versions[id_] == 1}
        left.update(_changed_since(-1).filter(id__gt=self._last_id).values_list("id", flat=True))
        if len(left) >= len(versions):
            return False
        for batch in batches(sorted(left), BATCH):
            _learn(self.lexicon, Entry.objects.filter(id__in=batch))
        return True


def _changed_since(revision: int) -> QuerySet[Entry]:
    return Entry.objects.filter(revision__gt=revision).exclude(kind__in=STAGED_KINDS)


def _learn(lexicon: Lexicon, entries: QuerySet[Entry], descriptions: int = DESCRIPTIONS_LEARNED) -> None:
    """A staged entry is learned as it will be, so each query is right before and after the import is applied."""
    skus, offered = defaultdict(list), set()
    variants = Variant.objects.filter(entry__in=entries).values_list("entry_id", "id", "sku", "active")
    for entry, id_, sku, active in variants.iterator():
        skus[entry].append((sku, id_))
        if active:
            offered.add(entry)
    is_published = Q(active=True) | Q(kind__in=STAGED_KINDS, was_published=True)
    items = entries.filter(kind__in=_ITEM_KINDS).annotate(is_listed=is_published & Q(unlisted=False))
    for id_, title, category, is_listed, unlisted in items.values_list(
        "id", "title", "category", "is_listed", "unlisted"
    ).iterator():
        # A name of one word, such as "Mug", may be said without meaning the unlisted item.
        name = "" if unlisted and len(title.split()) < 2 else title
        lexicon.put(Name.of(id_, name, category, skus.pop(id_, ()), is_listed and id_ in offered))
        if is_listed:
            lexicon.learn(f"{title} {category}")
    for body in items.filter(is_listed=True).values_list("body", flat=True)[:descriptions]:
        lexicon.learn(body[:LEARNED_OF_EACH])
    for facet in _facets(entries.filter(is_published, unlisted=False)):
        lexicon.add_facet(facet)
        lexicon.learn(facet.value)
    texts = entries.filter(is_published).exclude(kind__in=_ITEM_KINDS)
    for parts in texts.values_list("title", "body", "keywords").iterator():
        lexicon.learn(" ".join(parts))


def _facets(listed: QuerySet[Entry]) -> set[Facet]:
    offers = Variant.objects.filter(active=True, entry__in=listed).order_by().distinct()
    attributes = Attribute.objects.filter(kind__in=("text", "number", "boolean"), entry__in=listed)
    short = attributes.alias(length=Length("value")).filter(length__lte=LONGEST_LABEL).order_by().distinct()
    return {
        *(Facet(CATEGORY, "", name) for name in offers.values_list("entry__category", flat=True)),
        *(Facet(OPTION, *option) for options in offers.values_list("options", flat=True) for option in options),
        *(Facet(ATTRIBUTE, *pair) for pair in short.values_list("name", "value")),
    }
