"""Which items a clause names or points at, before any search."""

from dataclasses import replace

from catalog.evidence import Record, Ref
from catalog.text.figures import Figure, Kind
from conversations.assistant.attributes import PRICE
from conversations.assistant.language import root, roots
from conversations.assistant.protocols import read_refs
from conversations.assistant.understanding import finding
from conversations.assistant.understanding.clause import Mention, take
from conversations.assistant.understanding.question import Question
from conversations.assistant.understanding.references import Resolved

_JOINING = "and or with vs versus than to plus against from"


def explicit_subjects(question: Question) -> Resolved | None:
    named, pointed = _named(question), _pointed_at(question)
    if named and named.is_sure:
        if pointed is None and _sets_it_beside_a_name(question, named):
            pointed = question.references.subject(question.pointing)
        if pointed and pointed.is_sure and (_weighs_several(question) or question.clause.has(_JOINING)):
            ids = {record.id for record in named.records}
            named = replace(pointed, records=(*(r for r in pointed.records if r.id not in ids), *named.records))
    subjects = named or pointed
    return _with_partial_names(question, subjects) if subjects and subjects.is_sure else subjects


def _weighs_several(question: Question) -> bool:
    return question.compares or question.adds_up or bool(question.pointing.extreme)


def _sets_it_beside_a_name(question: Question, named: Resolved) -> bool:
    """As in "compare it with X" and "how much are this and X?"."""
    clause = question.clause
    is_joined = any(
        token.word == "and" and clause.before(token) in ("it", "that", "this", "one") for token in clause.tokens
    )
    return question.pointing.one and len(named.records) == 1 and (_weighs_several(question) or is_joined)


def _named(question: Question) -> Resolved | None:
    found: list[Record] = []
    for refs in _merge_codes_into_names(question.clause.mentions):
        records = read_refs(question.catalogue, refs)
        # Of several items with one name, the one being discussed is meant.
        if len(records) > 1 and question.focus:
            records = [record for record in records if record.id == question.focus.id] or records
        if len(records) == 1 and records[0].chosen and len(records[0].offers) > 1:  # Variants that share a SKU.
            records = [records[0].narrowed((offer.id,)) for offer in records[0].offers]
        if len(records) > 1:
            return Resolved(tuple(records), is_sure=False)
        found += records
    return Resolved(tuple(found)) if question.clause.mentions else None


def _merge_codes_into_names(mentions: list[Mention]) -> list[list[Ref]]:
    """ "Trail Helmet (TH-2)" is one item, not two."""
    groups: list[list[Ref]] = []
    for mention in mentions:
        entries = {ref.entry for ref in mention.refs}
        twin = next((refs for refs in groups if entries & {ref.entry for ref in refs}), None)
        if twin is None or (mention.is_code and all(ref.offers for ref in twin)):
            groups.append(list(mention.refs))
        else:
            narrower, other = (list(mention.refs), twin) if mention.is_code else (twin, list(mention.refs))
            twin[:] = [ref for ref in narrower if ref.entry in {mine.entry for mine in other}]
    return groups


def _with_partial_names(question: Question, subjects: Resolved) -> Resolved:
    """In "compare it with the Linux course" the second item has only part of its name."""
    clause, records = question.clause, {record.ref: record for record in subjects.records}
    for run in clause.topic_runs():
        lead = clause.before(run[0], 2 if clause.before(run[0]) == "the" else 1)
        following = clause.after(run[-1])
        is_joined = lead in _JOINING.split() or bool(following and following.word in ("and", "vs", "or", "with"))
        is_a_name = is_joined and (_weighs_several(question) or (lead == "and" and clause.before(run[0]) == "the"))
        if is_a_name and (found := finding.by_name(run, question.catalogue)) and len(found.entries) == 1:
            take(run)
            records |= {item.ref: item for item in question.catalogue.read(found.entries)}
    return replace(subjects, records=tuple(records.values()))


def _pointed_at(question: Question) -> Resolved | None:
    pointing, references, clause = question.pointing, question.references, question.clause
    if pointing.places and not pointing.extreme:
        resolved = _restated(question, references.by_place(pointing.places))
        if clause.topic and question.topics and not clause.has_product_noun:
            return None  # "Can I cancel in the first week?"
        return _beside_the_subject(question, resolved) if clause.has("it that this") else resolved
    if pointing.other and (question.compares or not clause.mentions):
        resolved = _restated(question, references.other(pointing))
        return resolved if clause.mentions else _beside_the_subject(question, resolved)
    if clause.mentions:
        return None
    if pointing.previous:
        return _beside_the_subject(question, _restated(question, references.previous()))
    names_two_things = len(clause.topic_runs()) > 1 and (question.compares or pointing.both)
    if pointing.both and not names_two_things:
        return _restated(question, references.both())
    for figure in question.stated:
        if _labels_an_item(question, figure) and (labelled := references.by_price_label(figure.numbers)):
            return _by_price_label(question, figure, labelled)
    return None if question.selects or names_two_things else references.by_description(clause)


def _beside_the_subject(question: Question, resolved: Resolved) -> Resolved:
    """ "Compare it with the third" needs both."""
    if question.compares and question.focus and resolved.is_sure and len(resolved.records) == 1:
        return replace(resolved, records=tuple(dict.fromkeys([question.focus, *resolved.records])))
    return resolved


def _labels_an_item(question: Question, figure: Figure) -> bool:
    """As in "the ₹12,000 one" and "the courses at ₹12,000 that you mentioned"."""
    clause = question.clause
    tokens = clause.tokens_of(figure)
    before, following = clause.before(tokens[0]), clause.after(tokens[-1])
    is_adjective = before in ("the", "that") and following is not None and following.word not in ("or", "right")
    is_recalled = before in ("at", "for", "costing") and (question.pointing.back or clause.has("one ones those two"))
    return figure.kind is Kind.MONEY and (is_adjective or is_recalled)


def _by_price_label(question: Question, figure: Figure, resolved: Resolved) -> Resolved:
    clause = question.clause
    question.stated.remove(figure)
    if not (question.asks or question.compares):
        question.asking.add(PRICE, clause.tokens_of(figure))
    means_one = any(token.is_product_noun and not token.is_plural for token in clause.tokens)
    return replace(_restated(question, resolved), is_sure=len(resolved.records) == 1 or not means_one)


def _restated(question: Question, resolved: Resolved) -> Resolved:
    """In "the second helmet" the noun only restates what is pointed at, so it is taken."""
    known = roots(" ".join(f"{record.title} {record.category}" for record in resolved.records))
    take(token for token in question.clause.topic if root(token.word) in known)
    return resolved
