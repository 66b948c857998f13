"""Keeps a process's lexicon current with the catalogue."""

import threading
from collections import defaultdict

from django.db.models import QuerySet
from django.db.models.functions import Length

from catalog.models import Attribute, CatalogueState, Entry, Variant
from catalog.models.entries import STAGED_KINDS
from catalog.records import ATTRIBUTE, CATEGORY, ITEM, OPTION, Facet
from catalog.text.lexicon import Lexicon, Name
from catalog.text.passages import LONGEST_LABEL

# Descriptions give the words that a typo may be corrected to. Learning more of them would slow the start.
DESCRIPTIONS_LEARNED = 1000
CHARACTERS_OF_A_DESCRIPTION = 1500


class CurrentLexicon:
    def __init__(self) -> None:
        self._lexicon = Lexicon()
        self._revision = -1
        self._updating = threading.Lock()

    def get(self) -> tuple[Lexicon, int]:
        """The up-to-date lexicon, and the catalogue's revision.

        A server calls it in the background, so that a turn seldom finds work left. A turn that arrives during an
        update waits for it: with old names, a question about a new "Bench Cover" would be answered for "Bench".
        """
        state = CatalogueState.load()
        with self._updating:
            if state.revision > self._revision:
                self._catch_up(state)
            return self._lexicon, self._revision

    def _catch_up(self, state: CatalogueState) -> None:
        entries = Entry.objects.exclude(kind__in=STAGED_KINDS)
        if state.last_deletion > self._revision:  # A deleted entry leaves no row to learn that from.
            rebuilt = Lexicon()
            _learn(rebuilt, entries)
            self._lexicon = rebuilt
        else:
            _learn(self._lexicon, entries.filter(revision__gt=self._revision))
        self._revision = state.revision


def _learn(lexicon: Lexicon, entries: QuerySet[Entry]) -> None:
    skus = defaultdict(list)
    offered = set()
    variants = Variant.objects.filter(entry__in=entries).values_list("entry_id", "id", "sku", "active")
    for entry, id_, sku, active in variants.iterator():
        skus[entry].append((sku, id_))
        if active:
            offered.add(entry)

    items = entries.filter(kind=ITEM).values_list("id", "title", "category", "active", "unlisted")
    for id_, title, category, active, unlisted in items.iterator():
        is_listed = active and not unlisted
        # A name of one word, such as "Mug", may be said without meaning the unlisted item.
        name = "" if unlisted and len(title.split()) < 2 else title
        lexicon.put(Name.of(id_, name, category, skus.pop(id_, ()), is_listed and id_ in offered))
        if is_listed:
            lexicon.learn(f"{title} {category}")

    listed = entries.filter(active=True, unlisted=False)
    for body in listed.filter(kind=ITEM).values_list("body", flat=True)[:DESCRIPTIONS_LEARNED]:
        lexicon.learn(body[:CHARACTERS_OF_A_DESCRIPTION])
    for facet in _facets(listed):
        lexicon.add_facet(facet)
        lexicon.learn(facet.value)
    texts = entries.filter(active=True).exclude(kind=ITEM)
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
