"""Step two: a sentence's words must be those of a passage, or mere courtesy. Anything else is a doubt."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from catalog.figures import Kind, find_figures
from catalog.figures.scanner import BLANK, blank
from catalog.records import ITEM
from catalog.text.words import words
from conversations.assistant.attributes import STOCK
from conversations.assistant.check.draft import NAME, Sentence, items_of
from conversations.assistant.check.passages import (
    TEXT,
    Passage,
    clause_spans,
    content_words,
    is_negated,
    passages_of,
    polarity_spans,
)
from conversations.assistant.check.verdict import CheckContext, Finding, Level, Similarities
from conversations.assistant.language import LIGHT_ROOTS, QUALIFIERS, REPLY_EXAMPLES, TOPICS, root

Span = tuple[int, int]

# Kinds of finding.
WORDING = "wording"
SUBJECT = "subject"
REWORDED_POLICY = "terms"
COURTESY = "courtesy"
YES = "yes"
NO = "no"

# Similarities of meaning.
NEAR_AN_EXAMPLE = 0.7
ON_THE_TOPIC = 0.4

# How much of a text's words a passage of a description must have.
SHARE_OF_A_SENTENCE = 0.75
SHARE_OF_A_CLAUSE = 0.6

PASSAGES_COMPARED = 3
MAX_SENTENCES = 400
_EXAMPLES = tuple(" ".join(words(text)) for text in REPLY_EXAMPLES)
_POLICY_WORDS = frozenset[str]().union(*TOPICS.values())
_EXAMPLE_WORDS = frozenset(word for text in REPLY_EXAMPLES for word in words(text))
# A description may be reworded, but not so that it gains a condition, a speaker or a word of the shop's policies.
_NEVER_ADDED = frozenset(map(root, QUALIFIERS)) | _POLICY_WORDS


class WordingCheck:
    def __init__(
        self,
        sentences: list[Sentence],
        context: CheckContext,
        figure_findings: list[Finding],
        similarities: Similarities,
    ) -> None:
        self.sentences = sentences
        self.context = context
        self.figure_findings = figure_findings  # Those of step one, which include stock and comparisons.
        self.similarities = similarities
        policies_and_faqs = [record for record in context.records if record.kind != ITEM]
        self.policy_passages = [passage for record in policies_and_faqs for passage in passages_of(record)]
        self.used_passages: list[Passage] = []  # Those that bear out some part of the draft.

    def findings(self) -> Iterator[Finding]:
        findings: list[Finding] = []
        for sentence in self.sentences[:MAX_SENTENCES]:
            findings += self._check_sentence(sentence)
        for sentence in self.sentences[MAX_SENTENCES:]:
            findings.append(Finding(Level.DOUBTED, WORDING, sentence.start, sentence.end, "The draft is very long."))
        named_ids = {item.id for sentence in self.sentences for item in items_of(sentence.mentions)}
        if named_ids and self.context.subject_items and named_ids.isdisjoint(self.context.subjects):
            first = self.sentences[0]
            yield Finding(Level.DOUBTED, SUBJECT, first.start, first.end, "The message seems to be about another item.")
        # A "yes" or "no" is judged last, when all the passages that the draft uses are known.
        for finding in findings:
            span = (finding.start, finding.end)
            if finding.kind == YES and self.context.is_corrected:
                yield Finding(Level.FALSE, YES, *span, "The customer's figure is not the catalogue's.")
            elif finding.kind in (YES, NO) and not self._is_answered(finding.kind):
                yield Finding(Level.DOUBTED, finding.kind, *span, "No passage settles the question.")
            else:
                yield finding

    def _check_sentence(self, sentence: Sentence) -> Iterator[Finding]:
        if kind := self._kind_of_phrase(sentence, sentence.start, sentence.end):
            yield Finding(Level.SUPPORTED, kind, sentence.start, sentence.end)
            return
        masked = sentence.masked
        # Up to two set phrases may open the sentence, as in "Yes, of course, ...".
        for start, end in list(clause_spans(masked, sentence.start, sentence.end))[:2]:
            if masked[end : end + 1] != ",":
                break
            kind = self._kind_of_phrase(sentence, start, end)
            if not kind:
                break
            yield Finding(Level.SUPPORTED, kind, start, end)
            masked = masked[:start] + " " * (end - start) + masked[end:]
        for start, end in polarity_spans(masked, sentence.start, sentence.end):
            is_denied = is_negated(masked[start:end])
            if passage := self._matching_policy(content_words(masked[start:end]), is_denied, start, end):
                yield self._supported_by(passage, start, end)
                continue
            whole = self._check_against_items(sentence, masked, (start, end), is_denied, SHARE_OF_A_SENTENCE)
            if whole.level is Level.SUPPORTED:
                yield whole
                continue
            for span in _meaningful_clauses(masked, start, end):
                yield self._check_against_items(sentence, masked, span, is_denied, SHARE_OF_A_CLAUSE)

    def _kind_of_phrase(self, sentence: Sentence, start: int, end: int) -> str:
        """Returns COURTESY, YES or NO if the text is near to such an example and has only examples' words, or ""."""
        phrase_words = [word for word in words(sentence.text[start:end]) if word not in words(self.context.names)]
        if not phrase_words or not _EXAMPLE_WORDS.issuperset(phrase_words):
            return ""
        phrase = " ".join(phrase_words)
        similarity, example = max(zip(self.similarities(phrase, _EXAMPLES), REPLY_EXAMPLES, strict=True))
        is_alike = similarity >= NEAR_AN_EXAMPLE and is_negated(example) == is_negated(phrase)
        return REPLY_EXAMPLES[example] if is_alike else ""

    def _figures_between(self, start: int, end: int) -> list[Finding]:
        return [finding for finding in self.figure_findings if start <= finding.start < end]

    def _matching_policy(self, part_words: frozenset[str], is_denied: bool, start: int, end: int) -> Passage | None:
        """Returns the passage of a policy or FAQ that says the same, if the draft has all its words and figures."""
        if not part_words:
            return None
        figures = self._figures_between(start, end)
        for passage in self.policy_passages:
            same, opposite = _same_and_opposite(passage, is_denied)
            has_the_words = part_words & same and part_words <= same | (passage.setting - opposite)
            if not has_the_words or not (same | opposite) <= self._draft_words:
                continue
            figures_given = [finding for finding in self.figure_findings if finding.catalogue_says == passage.text]
            has_no_other_figure = all(finding.catalogue_says == passage.text for finding in figures)
            if len(figures_given) >= len(passage.facts) and has_no_other_figure:
                return passage
        return None

    def _check_against_items(
        self, sentence: Sentence, masked: str, span: Span, is_denied: bool, share: float
    ) -> Finding:
        """Judges a part of a sentence by the passages of the items that it is about."""
        start, end = span
        figures = self._figures_between(start, end)
        stock_spans = [(finding.start - start, finding.end - start) for finding in figures if finding.kind == STOCK]
        clause = blank(masked[start:end], stock_spans)
        clause_words = content_words(f"{sentence.heading} {clause}")
        passages = [passage for item in sentence.owners(start) for passage in passages_of(item)]

        is_only_stock = bool(figures) and all(finding.kind == STOCK for finding in figures)
        if is_only_stock and not is_negated(clause):
            labels = _union(passage.setting for passage in passages if passage.attribute != TEXT)
            if clause_words <= labels - _NEVER_ADDED:
                self.used_passages.append(Passage(0, "", content_words("stock available")))
                return Finding(Level.SUPPORTED, WORDING, start, end)
        is_only_a_name = not figures and NAME in clause and not clause_words
        if is_only_a_name and not is_negated(clause):
            return Finding(Level.SUPPORTED, WORDING, start, end)

        if figures:
            # Only a passage that one of the figures was found in can bear the clause out.
            source_texts = {finding.catalogue_says for finding in figures}
            passages = [passage for passage in passages if passage.text in source_texts]
            item_words: frozenset[str] = frozenset()
        else:
            item_words = _union(passage.affirmed for passage in passages)
        for passage in passages:
            if self._bears_out(passage, clause_words, is_denied, item_words, share, has_figure=bool(figures)):
                return self._supported_by(passage, start, end)

        if kind := self._kind_of_phrase(sentence, start, end):
            return Finding(Level.SUPPORTED, kind, start, end)
        if self.context.quotes_policies and not clause_words.isdisjoint(_POLICY_WORDS):
            return Finding(Level.FALSE, REWORDED_POLICY, start, end, "The shop's terms are only quoted.")
        return Finding(Level.DOUBTED, WORDING, start, end, "No passage has these words.")

    def _bears_out(
        self,
        passage: Passage,
        clause_words: frozenset[str],
        is_denied: bool,
        item_words: frozenset[str],
        share: float,
        has_figure: bool,
    ) -> bool:
        """Whether an item's passage has enough of a clause's words: all for an attribute, `share` for a description.

        A word of the question that the passage lacks must be among `item_words`, which the item has elsewhere.
        """
        same, opposite = _same_and_opposite(passage, is_denied)
        if clause_words & (opposite - same - passage.setting):
            return False
        if is_denied and clause_words.isdisjoint(same):
            return False
        missing = clause_words - same - passage.setting
        if passage.attribute != TEXT:
            is_related = has_figure or bool(clause_words & same) or passage.attribute in clause_words
            return missing <= self._filler_words and is_related
        meaningful_words = clause_words - LIGHT_ROOTS
        missing -= LIGHT_ROOTS
        if missing & _NEVER_ADDED or (missing - item_words) & self._question_words:
            return False
        is_related = has_figure or bool(meaningful_words & same)
        return is_related and len(missing) <= (1 - share) * len(meaningful_words)

    def _supported_by(self, passage: Passage, start: int, end: int) -> Finding:
        """Records that the draft uses the passage, and returns the finding that says so."""
        self.used_passages.append(passage)
        return Finding(Level.SUPPORTED, WORDING, start, end, passage.text, passage.entry)

    def _is_answered(self, answer: str) -> bool:
        """Whether the passages that the draft repeats also bear out its "yes" or "no"."""
        passages = self.used_passages
        if not passages or is_negated(self.context.question):
            return False
        if answer == YES and self._asks_for_another_figure():
            return False
        if answer == NO:
            agreeing = _union(passage.denied for passage in passages)
            contrary = _union(passage.affirmed for passage in passages) - agreeing
        else:
            agreeing = _union(passage.affirmed | passage.setting for passage in passages)
            contrary = _union(passage.denied for passage in passages) - agreeing
        missing = self._question_words - agreeing
        uses_a_policy = any(passage in self.policy_passages for passage in passages)
        uses_only_prose = all(passage.attribute == TEXT and passage.entry for passage in passages)
        if uses_a_policy or missing & _POLICY_WORDS or not uses_only_prose:
            return bool(agreeing) and not missing and self._question_words.isdisjoint(contrary)
        # Beside a description, it is enough that the passage is on the question's topic, and that none says otherwise.
        is_contradicted = self._a_subject_contradicts(answer) or (answer == YES and self._question_words & contrary)
        return self._is_on_the_topic() and not is_contradicted

    def _a_subject_contradicts(self, answer: str) -> bool:
        """Whether some passage of a subject has all the question's words, and gives the opposite answer."""
        for item in self.context.subject_items:
            for passage in passages_of(item):
                _, opposite = _same_and_opposite(passage, is_denied=answer == NO)
                if self._question_words <= opposite:
                    return True
        return False

    def _is_on_the_topic(self) -> bool:
        """Whether a passage that the draft uses shares a word with the question, or is near to it in meaning."""
        question = self.context.question
        passages = self.used_passages
        nearness = max(self.similarities(question, [passage.text])[0] for passage in passages[:PASSAGES_COMPARED])
        shares_a_word = any(self._question_words & (passage.affirmed | passage.denied) for passage in passages)
        return shares_a_word or nearness >= ON_THE_TOPIC

    def _asks_for_another_figure(self) -> bool:
        """Whether the question's figure differs from the passages', as in "does it seat five?" and "it seats four"."""
        passage_figures = [fact.figure for passage in self.used_passages for fact in passage.facts]
        for figure in find_figures(self.context.question):
            comparable = [
                other for other in passage_figures if (other.kind, other.units) == (figure.kind, figure.units)
            ]
            if figure.kind is not Kind.CODE and comparable and not any(map(figure.is_stated_by, comparable)):
                return True
        return False

    @cached_property
    def _question_words(self) -> frozenset[str]:
        """The words that say what is asked, without the subjects' names."""
        names = " ".join(f"{item.title} {item.sku}" for item in self.context.subject_items)
        question_words = content_words(self.context.question) - content_words(f"{names} i we any")
        return question_words - (LIGHT_ROOTS - {root("available")})

    @cached_property
    def _draft_words(self) -> frozenset[str]:
        return _union(content_words(sentence.masked[sentence.start : sentence.end]) for sentence in self.sentences)

    @cached_property
    def _filler_words(self) -> frozenset[str]:
        """The words that a draft may add when it gives an attribute."""
        return content_words("one item product course currently runs takes lasts")


def _union(word_sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset[str]().union(*word_sets)


def _same_and_opposite(passage: Passage, is_denied: bool) -> tuple[frozenset[str], frozenset[str]]:
    """Returns the passage's words that are affirmed or denied as the draft's are, and then the others."""
    if is_denied:
        return passage.denied, passage.affirmed
    return passage.affirmed, passage.denied


def _meaningful_clauses(masked: str, start: int, end: int) -> list[Span]:
    """Returns the spans of the clauses. One that tells nothing by itself, such as "it comes", joins the next."""
    spans: list[Span] = []
    for clause_start, clause_end in clause_spans(masked, start, end):
        if spans and _tells_nothing(masked[slice(*spans[-1])]):
            clause_start, _ = spans.pop()
        spans.append((clause_start, clause_end))
    return spans


def _tells_nothing(clause: str) -> bool:
    return BLANK not in clause and content_words(clause) <= LIGHT_ROOTS
