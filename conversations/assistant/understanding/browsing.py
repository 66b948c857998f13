"""Clauses that name nothing, but ask for a list: the next page, a price range, the cheapest, the whole shop."""

from dataclasses import replace
from decimal import Decimal

from catalog.evidence import Filter, Record
from catalog.text.figures import Kind
from conversations.assistant.attributes import PRICE, STOCK
from conversations.assistant.plan import Categories, Clarify, Items, Part, Remark
from conversations.assistant.protocols import read_refs
from conversations.assistant.understanding import listing
from conversations.assistant.understanding.clause import QUESTION_OPENERS
from conversations.assistant.understanding.intents import FAINT, LIKELY
from conversations.assistant.understanding.question import Question
from conversations.assistant.understanding.ranges import PRICE_STEP
from conversations.assistant.understanding.references import Resolved


def listed(question: Question, scope: Filter) -> list[Part]:
    """The items of `scope` that meet the clause's conditions. A list shows prices and stock unasked."""
    conditions = question.within(scope)
    asks = tuple(ask for ask in question.asks if ask not in (PRICE, STOCK))
    if question.pointing.extreme:
        return [listing.extreme_of(conditions, question.pointing.extreme, asks, question.catalogue, question.today)]
    page = listing.page_of(conditions, asks, question.catalogue)
    return [replace(page, compare=question.compares and len(page.records) > 1) if isinstance(page, Items) else page]


def read_exact_price(question: Question) -> None:
    """In "which courses cost ₹12,000?" the figure is a condition, not a claim about the subject."""
    clause = question.clause
    is_search = question.is_seeking or clause.has_product_noun or clause.has("what whats") or bool(clause.topic)
    figure = next((figure for figure in question.stated if figure.kind in (Kind.MONEY, Kind.FREE)), None)
    if figure and is_search and not question.pointing.many:
        amount = figure.numbers[-1] if figure.numbers else Decimal(0)
        is_budget = clause.has("get buy have") and clause.has("i") and not question.pointing.back
        lowest, currencies = None if is_budget else amount, tuple(sorted(figure.units))
        question.conditions = replace(question.conditions, lowest=lowest, highest=amount, currencies=currencies)
        question.stated = []


def show_more(question: Question) -> list[Part] | None:
    if not question.pointing.more or question.clause.topic or question.selects:
        return None
    if latest := next((message for message in question.memory.showing_items() if message.pointers.next_page), None):
        page = listing.page_of(latest.pointers.next_page or Filter(), latest.pointers.asks, question.catalogue)
        return question.remembering(Resolved((), origin=latest), [page])
    if question.focus and question.focus.category:
        return question.remembering(question.subject, listed(question, Filter(categories=(question.focus.category,))))
    return _overview(question)


def by_conditions_alone(question: Question) -> list[Part] | None:
    """Applies "cheapest" or "under 500" to the list in view if the clause leans on it, else to the whole shop."""
    pointing, clause = question.pointing, question.clause
    is_about_one = pointing.one and not pointing.extreme and not clause.has("which anything any something")
    if clause.topic or is_about_one:
        return None
    read_exact_price(question)
    if not question.selects:
        return None
    wants_others = clause.has("anything any something a") or (clause.has("ones options") and bool(question.focus))
    if pointing.is_comparative and wants_others and question.subject.is_sure:
        return question.remembering(question.subject, [_beyond(question, question.subject.records)])
    must_lean = pointing.many or pointing.is_comparative
    names_the_shop = clause.has("you your") or (clause.has_product_noun and not clause.has("one ones option"))
    message, refs = question.references.group()
    group = Resolved(tuple(read_refs(question.catalogue, refs)), origin=message)
    latest = question.memory.latest_answer()
    follows_an_extreme = bool(latest and latest.pointers.next_page and len(latest.shown) == 1 and not must_lean)
    if message and len(refs) > 1 and (must_lean or not names_the_shop) and not follows_an_extreme:
        search = message.pointers.next_page
        is_of_those_shown = must_lean or clause.has("one") or not search
        if pointing.extreme and is_of_those_shown and not question.has_conditions:
            best = listing.extreme_among(group.records, pointing.extreme, question.asks, question.today)
            return question.remembering(group, [best])
        if pointing.many:
            return question.remembering(group, listed(question, Filter(entries=tuple(ref.entry for ref in refs))))
        if search and pointing.extreme:
            return question.remembering(group, listed(question, search))
    # "And the cheapest?" and "under 500?" narrow the last search. A whole question begins a new one.
    is_a_fragment = question.is_elliptical or QUESTION_OPENERS.isdisjoint(clause.words)
    if (
        latest
        and (search := latest.pointers.next_page)
        and is_a_fragment
        and not (names_the_shop or clause.has("anything"))
    ):
        return question.remembering(
            Resolved((), origin=latest), listed(question, Filter(search.categories, search.entries))
        )
    if must_lean and pointing.extreme:
        return [Clarify(group.records, question.asks)]
    return listed(question, Filter())


def _beyond(question: Question, items: tuple[Record, ...]) -> Part:
    """The answer to "anything cheaper?" stays in the subject's category."""
    extreme, catalogue = question.pointing.extreme, question.catalogue
    prices = [price.amount for item in items for price in item.prices]
    scope = Filter(categories=tuple(sorted({item.category for item in items if item.category})))
    if not prices or extreme not in (Remark.CHEAPEST, Remark.DEAREST):
        return listing.extreme_of(scope, extreme, (), catalogue, question.today)
    # After a list, "cheaper" means than all of it.
    if extreme is Remark.CHEAPEST:
        return listing.page_of(replace(scope, highest=min(prices) - PRICE_STEP, order="dearest"), (), catalogue)
    return listing.page_of(replace(scope, lowest=max(prices) + PRICE_STEP), (), catalogue)


def whole_shop(question: Question) -> list[Part] | None:
    clause, intents = question.clause, question.intents
    if clause.topic or question.pointing.is_pronoun or question.topics or question.compares or question.stated:
        return None
    if question.asks and question.subject.is_sure and not clause.has("your all which"):
        return None  # "What time are the classes?" is about the course in view.
    is_plural = any(token.is_product_noun and token.is_plural for token in clause.tokens)
    is_seeking = (
        question.is_seeking and not question.asks and intents.scores["browse"] >= FAINT and not clause.has("if")
    )
    if not (is_plural or is_seeking or intents.leading(LIKELY) == "browse"):
        return None
    text = question.text_for(None)
    return None if text and text.is_certain else _overview(question)


def _overview(question: Question) -> list[Part]:
    categories = question.catalogue.lexicon.categories()
    wants_items = question.asks or question.clause.has("all every everything")
    if len(categories) > 1 and sum(categories.values()) > listing.PAGE and not wants_items:
        return [Categories(tuple(sorted(categories.items(), key=lambda pair: (-pair[1], pair[0]))))]
    return listed(question, Filter())
