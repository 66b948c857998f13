"""Decides what a question looks for: its own words, or an earlier search that it narrows."""

from dataclasses import replace

from catalog.records import CATEGORY, OPTION, Facet, Filter
from catalog.text.words import name_words, singular
from conversations.assistant.offline.plan import Search
from conversations.assistant.offline.planning.inquiry import FEW_WORDS, Inquiry
from conversations.assistant.offline.references.conditions import facets_at
from conversations.assistant.offline.references.questions import Token
from conversations.assistant.offline.references.subjects import Link
from conversations.assistant.protocols import Catalogue

MOST_LABELS = 8  # words


def search_for(inquiry: Inquiry) -> Search:
    """A question that names no kind of goods, such as "any in blue?", goes on from what was shown."""
    sought = sought_in(inquiry)
    labels = as_labels(sought, inquiry.catalogue)
    if labels is None or labels.categories or any(map(inquiry.catalogue.lexicon.has_word, map(singular, labels.words))):
        return Search(inquiry.conditions, sought)
    conditions = inquiry.conditions.narrowed_by(labels)
    question = inquiry.question
    starts_afresh = inquiry.subject.link is Link.ASSUMED and not question.tagged("more", "comparative")
    if starts_afresh and any(token.is_product_noun and not token.is_one for token in question.tokens):
        return Search(conditions)  # "Your cheapest course".
    return _going_on(conditions, inquiry) or Search(conditions)


def _going_on(conditions: Filter, inquiry: Inquiry) -> Search | None:
    """Applies the conditions to the items pointed at, else to the last search, else to the subject's category."""
    question = inquiry.question
    ids = tuple(item.id for item in inquiry.items)
    replies = [message for message in inquiry.memory.messages if message.pointers.next_page]
    last = replies[-1] if replies else None
    earlier = last.pointers.next_page if last else None
    is_its_result = earlier is not None and (inquiry.subject.origin is last or set(ids) <= set(earlier.excluded))

    says_those = any(token.text in ("those", "these", "them") for token in question.tokens)
    ranks_an_offer = bool(inquiry.order and last and last.pointers.offered)  # Its search found no more than those.
    means_these = inquiry.is_picked or says_those or ranks_an_offer or not is_its_result
    if len(ids) > 1 and means_these and not seeks_better(inquiry):
        return Search(replace(conditions.narrowed_by(Filter(entries=ids)), order=conditions.order), goes_on=True)

    categories = tuple(item.category for item in inquiry.items[:1] if item.category)
    if categories and (not is_its_result or (inquiry.item and not question.tagged("any_price"))):
        shown = Filter(excluded=ids if question.tagged("more") else ())
        return Search(replace(conditions.narrowed_by(shown), categories=categories), goes_on=True)

    if last is None or earlier is None:
        return None
    if not question.tagged("more"):
        earlier = replace(earlier, excluded=())
    if question.tagged("any_price") or conditions.lowest or conditions.highest:
        earlier = replace(earlier, lowest=None, highest=None, currencies=())
    return Search(earlier.narrowed_by(conditions), last.pointers.sought, goes_on=True)


def seeks_better(inquiry: Inquiry) -> bool:
    """Whether it asks for something beyond the subject. "Anything cheaper?" does, and "which is cheaper?" does not."""
    is_a_choice = len(inquiry.items) > 1 and inquiry.is_about_the_subject and not inquiry.is_seeking
    return bool(inquiry.question.tagged("comparative") and inquiry.items) and not is_a_choice


def sought_in(inquiry: Inquiry) -> str:
    """The words that say what is looked for. Empty if the question only narrows what was found before.

    "That's steep, anything cheaper?" does so: its other words are in no label, and are not asked for.
    """
    question = inquiry.question
    topic = [token for token in question.tokens if token.is_topic]
    is_a_refinement = inquiry.items and (inquiry.order or question.tagged("budget")) and len(topic) <= FEW_WORDS
    if not topic or (is_a_refinement and not any(_may_be_goods(token, inquiry) for token in topic)):
        return ""
    return " ".join(
        token.text for token in question.tokens if token.is_topic or token.tag == "name" or token.text == "size"
    )


def _may_be_goods(token: Token, inquiry: Inquiry) -> bool:
    previous = inquiry.question.previous(token)
    is_introduced = previous.tag in ("superlative", "comparative") or previous.text in ("for", "to")
    is_sought = previous.tag == "seek" and inquiry.catalogue.lexicon.knows(token.text)
    is_sought = is_sought or inquiry.question.next(token).is_product_noun
    return is_introduced or is_sought or as_labels(token.text, inquiry.catalogue) is not None


def as_labels(sought: str, catalogue: Catalogue) -> Filter | None:
    """The words as a filter, if some item has all of them in its name, category, attributes or options."""
    wanted = name_words(sought)
    if not wanted:
        return Filter()
    if len(wanted) > MOST_LABELS:
        return None
    categories = [name for name in catalogue.lexicon.categories() if name_words(name)[-len(wanted) :] == wanted]
    if categories:
        return Filter(categories=tuple(categories))
    conditions = Filter()
    remaining = sought.split()
    while remaining:
        length, facets = facets_at(remaining, catalogue.lexicon)
        is_in_a_name = length == 1 and catalogue.lexicon.has_word(singular(remaining[0]))
        if _needs_a_facet(facets, is_in_a_name):
            conditions = replace(conditions, having=(*conditions.having, tuple(facets)))
        else:
            length = 1
            conditions = replace(conditions, words=(*conditions.words, remaining[0]))
        remaining = remaining[length:]
    return conditions if catalogue.filter(conditions, 1) else None


def _needs_a_facet(facets: list[Facet], is_in_a_name: bool) -> bool:
    """Whether to filter by the facets, and not by the word. The word also finds names, but not options."""
    kinds = {facet.kind for facet in facets}
    return bool(kinds) and CATEGORY not in kinds and (OPTION in kinds or not is_in_a_name)
