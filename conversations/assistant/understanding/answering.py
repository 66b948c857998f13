"""Answers a clause about items that are already known."""

from collections.abc import Sequence
from dataclasses import replace

from catalog.evidence import ITEM, Record
from catalog.text.figures import find_figures
from conversations.assistant.attributes import OPTIONS, PRICE, START, STOCK, can_answer
from conversations.assistant.language import FUNCTION_WORDS, root, roots
from conversations.assistant.plan import Gap, Items, Missing, Part, Quote, Remark
from conversations.assistant.understanding import finding, listing, texts
from conversations.assistant.understanding.asking import read_own_attributes
from conversations.assistant.understanding.clause import take
from conversations.assistant.understanding.question import Question
from conversations.assistant.understanding.statements import with_statements
from conversations.assistant.understanding.variants import asks_for_an_option, choose_variant


def about_items(question: Question, records: Sequence[Record]) -> list[Part]:
    if not records:
        return [Missing(Gap.WITHDRAWN)]  # It was deleted outright.
    if records[0].kind != ITEM:  # Chosen from a list of policies.
        return [question.quote(records[0], 0) if records[0].active else Missing(Gap.QUESTION)]
    gone = [_withdrawn(question, record) for record in records if not record.is_available]
    items = [record for record in records if record.is_available]
    return [*(_about_available(question, items) if items else []), *gone]


def concerns_only(question: Question, items: Sequence[Record]) -> bool:
    """Whether the topic words are just these items' variants, attributes or unit of sale. Takes none of them."""
    clause, pointing = question.clause, question.pointing
    is_new_search = question.is_seeking and clause.has_product_noun and not pointing.is_pronoun
    if is_new_search or (question.selects and not (pointing.one or pointing.is_comparative)):
        return False
    asks, untaken = list(question.asking.asks), [token for token in clause.tokens if not token.taken]
    is_option = len(items) == 1 and asks_for_an_option(clause)
    if len(items) == 1:
        choose_variant(clause, items[0])
    read_own_attributes(question.asking, items, question.catalogue, by_meaning=not question.topics)
    question.asking.take_units_of_sale()
    is_covered = not clause.topic
    question.asking.asks = asks
    for token in untaken:
        token.taken = False
    return is_covered or is_option


def _withdrawn(question: Question, item: Record) -> Missing:
    if (whole := item.narrowed(())).is_available:  # Only the variant has gone.
        return Missing(Gap.WITHDRAWN, item, (whole,))
    near = finding.alternatives(finding.by_meaning(f"{item.title}. {item.category}", [], question.catalogue))
    # A draft that was never on sale is not the customer's to know about.
    return Missing(Gap.WITHDRAWN, item, near) if item.was_published else Missing(Gap.PRODUCT, None, near)


def _about_available(question: Question, items: list[Record]) -> list[Part]:
    clause = question.clause
    if len(items) == 1:
        if (variant := _variant(question, items[0])) is None:
            return [Items((items[0].narrowed(()),), (OPTIONS,), Remark.NO_SUCH_VARIANT, needs_code=True)]
        items = [variant]
    else:
        items = [choose_variant(clause, item) or item for item in items]
    read_own_attributes(question.asking, items, question.catalogue, by_meaning=not question.topics)
    brands = [detail.value for item in items for detail in item.details if detail.name == "brand"]
    names = roots(" ".join([*(f"{item.title} {item.category}" for item in items), *brands]))
    take(token for token in clause.topic if root(token.word) in names)
    question.asking.take_units_of_sale()
    if question.pointing.extreme and len(items) > 1 and not clause.topic:
        return [listing.extreme_among(items, question.pointing.extreme, question.asks, question.today)]
    answer = _facts(question, items)
    if again := _same_faq_again(question, answer):
        return [again]
    has_all = all(any(can_answer(item, ask) for item in items) for ask in answer.asks)
    is_policy_question = bool(question.topics) and not answer.asks
    return [answer] if has_all and not clause.topic and not is_policy_question else _beyond_the_facts(question, answer)


def _variant(question: Question, item: Record) -> Record | None:
    """The variants that the clause names, or None if it asks for an option that does not exist."""
    clause, asking = question.clause, question.asking
    words_before = len(clause.topic)
    chosen = choose_variant(clause, item)
    is_unknown_option = asks_for_an_option(clause) and not clause.topic_roots <= roots(item.title)
    if chosen is None or (is_unknown_option and can_answer(item, OPTIONS)):
        return None
    if len(clause.topic) == words_before and chosen == item:
        return item.narrowed(()) if OPTIONS in asking.names and not clause.mentions else item
    asking.asks = [ask for ask in asking.asks if ask.name != OPTIONS]
    for name in () if asking.asks else (PRICE, STOCK):
        asking.add(name, clause.tokens[:1])
    return chosen


def _facts(question: Question, items: list[Record]) -> Items:
    adds_up = question.adds_up and len(items) > 1
    asks = question.asks or _asks_carried_over(question, items)
    if not asks and (question.has_conditions or adds_up):
        asks = (START,) if question.conditions.earliest else (PRICE,)
    compare = question.compares and len(items) > 1
    answer = Items(tuple(items), asks, compare=compare, add_up=adds_up, count=question.count)
    return with_statements(replace(answer, needs_code=question.has_conditions), question.stated)


def _asks_carried_over(question: Question, items: list[Record]) -> tuple[str, ...]:
    """ "And the other?" asks the last question again, and so does an answer to "which one?"."""
    latest = question.memory.latest_answer()
    if latest is None or question.compares or question.clause.has("tell") or question.clause.topic:
        return ()
    was_asked_back = not (latest.pointers.items or latest.pointers.texts)
    asks = latest.pointers.asks if question.is_elliptical or was_asked_back else ()
    return tuple(ask for ask in asks if any(can_answer(item, ask) for item in items))


def _same_faq_again(question: Question, answer: Items) -> Quote | None:
    """ "And for the hike?" asks the last item's FAQ of another item."""
    latest, item = question.memory.latest_answer(), answer.records[0]
    if not (latest and question.is_elliptical) or answer.asks or question.clause.topic or len(answer.records) > 1:
        return None
    for asked in question.catalogue.read(entry for entry, _ in latest.pointers.texts):
        hits = question.catalogue.search_faqs_of(item.id, asked.title) if asked.about else []
        for faq in question.catalogue.read(hit.entry for hit in hits[:1] if hit.similarity >= texts.GOOD):
            return question.quote(faq, 0, item) if faq.active else None
    return None


def _beyond_the_facts(question: Question, answer: Items) -> list[Part]:
    """The clause has words, or asks for attributes, that the items' own facts do not cover."""
    clause, asking = question.clause, question.asking
    item = answer.records[0] if len(answer.records) == 1 else None
    known = [ask for ask in answer.asks if any(can_answer(each, ask) for each in answer.records)]
    # "How much is parking?" and "how long is delivery?" do not ask for the item's own price or length.
    own = tuple(ask for ask in known if not asking.object_words(ask) and not (question.topics and clause.topic))
    apart = tuple(ask for ask in asking.apart_from_topic() if ask in known)
    facts = replace(answer, asks=apart)

    said = texts.describing_sentences(clause, item, question.catalogue) if item else ""
    is_described = bool(said) and clause.topic_roots <= roots(said) and not question.topics
    if (text := question.text_for(item)) and (text.record.about or not is_described):
        is_relevant = text.record.about or text.coverage >= 0.5
        if text.is_certain or (is_relevant and (apart or not own)):
            return [*([facts] if apart else []), question.quote(text.record, text.section, item)]
    if said and (apart or not own) and (find_figures(said) or not asking.object_words(PRICE)):
        return [replace(facts, excerpt=said)]
    if asks := tuple(dict.fromkeys([*own, *apart, *(ask for ask in answer.asks if own and ask not in known)])):
        is_left_open = bool(apart and clause.topic and clause.is_question)
        return [replace(answer, asks=asks), *([Missing(Gap.DETAIL, item)] if is_left_open else [])]
    return _unanswered(question, answer, item)


def _unanswered(question: Question, answer: Items, item: Record | None) -> list[Part]:
    clause = question.clause
    is_an_introduction = not clause.is_question or question.compares or (clause.mentions and question.is_seeking)
    is_not_english = len(clause.topic) > 1 and FUNCTION_WORDS.isdisjoint(
        token.typed.lower() for token in clause.tokens if not token.taken
    )
    if not answer.asks and not question.topics and (is_an_introduction or is_not_english):
        return [answer]  # "I'm thinking of the Trail Helmet for my daughter."
    if not clause.topic:
        if item and (said := texts.sentences_about(answer.asks, item)):
            return [replace(answer, asks=(), excerpt=said)]
        return [answer] if answer.asks == (PRICE,) or not item else [Missing(Gap.DETAIL, item, asks=answer.asks)]
    if item and clause.mentions and question.asking.object_words(PRICE) and not question.topics:
        return [
            Missing(Gap.PRODUCT, alternatives=(item,), asks=answer.asks)
        ]  # "The Trail Helmet Pro" is another product.
    return [Missing(Gap.DETAIL, item)]
