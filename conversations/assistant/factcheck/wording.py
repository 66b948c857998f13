"""Step two: a sentence's words must be those of a passage, or mere courtesy. Anything else is a doubt."""

from collections.abc import Iterator
from functools import cached_property

from catalog.figures import Kind, find_figures
from catalog.figures.scanner import BLANK, blank
from catalog.records import ITEM
from catalog.text.words import words
from conversations.assistant.attributes import STOCK
from conversations.assistant.factcheck.draft import Sentence, items_of
from conversations.assistant.factcheck.passages import (
    TEXT,
    Passage,
    clause_spans,
    content_words,
    is_negated,
    passages_of,
    polarity_spans,
)
from conversations.assistant.factcheck.verdict import CheckContext, Finding, Level, Similarities
from conversations.assistant.language import LIGHT_ROOTS, QUALIFIERS, REPLY_EXAMPLES, TOPICS, root

Span = tuple[int, int]
WORDING, SUBJECT, TERMS, COURTESY, YES, NO = "wording", "subject", "terms", "courtesy", "yes", "no"
NEAR_AN_EXAMPLE, ON_THE_TOPIC = 0.7, 0.4
PASSAGES_COMPARED = 3
SHARE_OF_A_SENTENCE, SHARE_OF_A_CLAUSE = 0.75, 0.6
MAX_CLAUSES = 400
_EXAMPLES = tuple(" ".join(words(text)) for text in REPLY_EXAMPLES)
_TERMS = frozenset[str]().union(*TOPICS.values())
_EXAMPLE_WORDS = frozenset(word for text in REPLY_EXAMPLES for word in words(text))
# A description may be reworded, but not so that it gains a condition, a speaker or a term of business.
_NEVER_ADDED = frozenset(map(root, QUALIFIERS)) | _TERMS


class WordingCheck:
    def __init__(
        self, sentences: list[Sentence], context: CheckContext, found: list[Finding], similarities: Similarities
    ) -> None:
        self.sentences, self.context, self.found, self.similarities = sentences, context, found, similarities
        self.texts = [each for record in context.records if record.kind != ITEM for each in passages_of(record)]
        self.used: list[Passage] = []

    def findings(self) -> Iterator[Finding]:
        found = [each for sentence in self.sentences[:MAX_CLAUSES] for each in self._of_sentence(sentence)]
        for sentence in self.sentences[MAX_CLAUSES:]:
            found.append(Finding(Level.DOUBTED, WORDING, sentence.start, sentence.end, "The draft is very long."))
        named = {item.id for each in self.sentences for item in items_of(each.mentions)}
        if named and self.context.subject_items and named.isdisjoint(self.context.subjects):
            first = self.sentences[0]
            yield Finding(Level.DOUBTED, SUBJECT, first.start, first.end, "The message seems to be about another item.")
        for each in found:
            if each.kind == YES and self.context.is_corrected:
                yield Finding(Level.FALSE, YES, each.start, each.end, "The customer's figure is not the catalogue's.")
            elif each.kind in (YES, NO) and not self._is_answered(each.kind):
                yield Finding(Level.DOUBTED, each.kind, each.start, each.end, "No passage settles the question.")
            else:
                yield each

    def _of_sentence(self, sentence: Sentence) -> Iterator[Finding]:
        if kind := self._phrase(sentence, sentence.start, sentence.end):
            yield Finding(Level.SUPPORTED, kind, sentence.start, sentence.end)
            return
        masked = sentence.masked
        for start, end in list(clause_spans(masked, sentence.start, sentence.end))[:2]:
            if masked[end : end + 1] == "," and (kind := self._phrase(sentence, start, end)):
                yield Finding(Level.SUPPORTED, kind, start, end)
                masked = masked[:start] + " " * (end - start) + masked[end:]
            else:
                break
        for start, end in polarity_spans(masked, sentence.start, sentence.end):
            is_denied = is_negated(masked[start:end])
            if passage := self._term(content_words(masked[start:end]), is_denied, start, end):
                yield self._supported(passage, start, end)
                continue
            whole = self._of_an_item(sentence, masked, (start, end), is_denied, SHARE_OF_A_SENTENCE)
            if whole.level is Level.SUPPORTED:
                yield whole
                continue
            for span in _telling_clauses(masked, start, end):
                yield self._of_an_item(sentence, masked, span, is_denied, SHARE_OF_A_CLAUSE)

    def _phrase(self, sentence: Sentence, start: int, end: int) -> str:
        """The kind of the nearest example, if the text is near to one and adds no word to the examples'."""
        said = [word for word in words(sentence.text[start:end]) if word not in words(self.context.names)]
        if not said or not _EXAMPLE_WORDS.issuperset(said):
            return ""
        similarity, example = max(zip(self.similarities(" ".join(said), _EXAMPLES), REPLY_EXAMPLES, strict=True))
        is_alike = similarity >= NEAR_AN_EXAMPLE and is_negated(example) == is_negated(" ".join(said))
        return REPLY_EXAMPLES[example] if is_alike else ""

    def _term(self, said: frozenset[str], is_denied: bool, start: int, end: int) -> Passage | None:
        """The passage of a policy or FAQ that says the same. The draft may leave out none of its words or figures."""
        figures = [each for each in self.found if start <= each.start < end]
        for passage in self.texts if said else ():
            same, opposite = (passage.denied, passage.affirmed) if is_denied else (passage.affirmed, passage.denied)
            if said & same and said <= same | passage.setting - opposite and same | opposite <= self._all_words:
                given = sum(each.catalogue_says == passage.text for each in self.found)
                if given >= len(passage.facts) and all(each.catalogue_says == passage.text for each in figures):
                    return passage
        return None

    def _of_an_item(self, sentence: Sentence, masked: str, span: Span, is_denied: bool, share: float) -> Finding:
        start, end = span
        figures = [each for each in self.found if start <= each.start < end]
        stock = ((each.start - start, each.end - start) for each in figures if each.kind == STOCK)
        clause = blank(masked[start:end], stock)
        said, sources = content_words(f"{sentence.heading} {clause}"), {each.catalogue_says for each in figures}
        passages = [each for item in sentence.owners(start) for each in passages_of(item)]
        is_only_stock = figures and all(each.kind == STOCK for each in figures)
        if is_only_stock or (not figures and "\x01" in clause):
            labels = frozenset[str]().union(*(each.setting for each in passages if each.attribute != TEXT))
            if said <= labels - _NEVER_ADDED and not is_negated(clause) and (figures or not said):
                if is_only_stock:
                    self.used.append(Passage(0, "", content_words("stock available")))
                return Finding(Level.SUPPORTED, WORDING, start, end)
        elsewhere = frozenset[str]().union(*(each.affirmed for each in passages if not figures))
        for passage in (each for each in passages if each.text in sources or not figures):
            if self._describes(passage, said, is_denied, elsewhere, share, has_figure=bool(figures)):
                return self._supported(passage, start, end)
        if kind := self._phrase(sentence, start, end):
            return Finding(Level.SUPPORTED, kind, start, end)
        if self.context.quotes_policies and not said.isdisjoint(_TERMS):
            return Finding(Level.FALSE, TERMS, start, end, "The shop's terms are only quoted.")
        return Finding(Level.DOUBTED, WORDING, start, end, "No passage has these words.")

    def _describes(
        self,
        passage: Passage,
        said: frozenset[str],
        is_denied: bool,
        elsewhere: frozenset[str],
        share: float,
        has_figure: bool,
    ) -> bool:
        same, opposite = (passage.denied, passage.affirmed) if is_denied else (passage.affirmed, passage.denied)
        if said & opposite - same - passage.setting or (is_denied and not said & same):
            return False
        missing = said - same - passage.setting
        if passage.attribute != TEXT:
            return not missing - self._nouns and (has_figure or bool(said & same) or passage.attribute in said)
        telling, missing = said - LIGHT_ROOTS, missing - LIGHT_ROOTS
        if not missing.isdisjoint(_NEVER_ADDED) or not (missing - elsewhere).isdisjoint(self._asked):
            return False
        return (has_figure or bool(telling & same)) and len(missing) <= (1 - share) * len(telling)

    def _supported(self, passage: Passage, start: int, end: int) -> Finding:
        self.used.append(passage)
        return Finding(Level.SUPPORTED, WORDING, start, end, passage.text, passage.entry)

    def _is_answered(self, answer: str) -> bool:
        """Whether the passages that the draft repeats also bear out its "yes" or "no"."""
        stated = frozenset[str]().union(*(e.denied if answer == NO else e.affirmed | e.setting for e in self.used))
        contrary = frozenset[str]().union(*(e.affirmed if answer == NO else e.denied for e in self.used)) - stated
        if not self.used or is_negated(self.context.question) or (answer == YES and self._asks_for_another_figure()):
            return False
        missing = self._asked - stated
        is_of_terms = any(each in self.texts for each in self.used) or not missing.isdisjoint(_TERMS)
        if is_of_terms or not all(each.attribute == TEXT and each.entry for each in self.used):
            return bool(stated) and not missing and self._asked.isdisjoint(contrary)
        # Beside a description, it is enough that the passage is on the question's topic, and that none says otherwise.
        others = (each for item in self.context.subject_items for each in passages_of(item))
        is_contradicted = any(self._asked <= (each.affirmed if answer == NO else each.denied) for each in others)
        is_contradicted |= answer == YES and not self._asked.isdisjoint(contrary)
        nearness = max(
            self.similarities(self.context.question, [each.text])[0] for each in self.used[:PASSAGES_COMPARED]
        )
        shares_a_word = any(self._asked & (each.affirmed | each.denied) for each in self.used)
        return (shares_a_word or nearness >= ON_THE_TOPIC) and not is_contradicted

    def _asks_for_another_figure(self) -> bool:
        """As "does it seat five?" does, beside "it seats four"."""
        known = [fact.figure for each in self.used for fact in each.facts]
        for asked in find_figures(self.context.question):
            alike = [each for each in known if (each.kind, each.units) == (asked.kind, asked.units)]
            if asked.kind is not Kind.CODE and alike and not any(map(asked.is_stated_by, alike)):
                return True
        return False

    @cached_property
    def _asked(self) -> frozenset[str]:
        names = " ".join(f"{i.title} {i.sku}" for i in self.context.subject_items)
        asked = content_words(self.context.question) - content_words(f"{names} i we any")
        return asked - (LIGHT_ROOTS - {root("available")})

    @cached_property
    def _all_words(self) -> frozenset[str]:
        return frozenset[str]().union(*(content_words(each.masked[each.start : each.end]) for each in self.sentences))

    @cached_property
    def _nouns(self) -> frozenset[str]:
        return content_words("one item product course currently runs takes lasts")


def _telling_clauses(masked: str, start: int, end: int) -> list[Span]:
    """A clause that tells nothing by itself, such as "it comes", goes with the next."""
    spans: list[Span] = []
    for low, high in clause_spans(masked, start, end):
        last = masked[slice(*spans[-1])] if spans else BLANK
        is_empty = BLANK not in last and content_words(last) <= LIGHT_ROOTS
        spans.append((spans.pop()[0] if is_empty else low, high))
    return spans
