"""Finds the items that a question names in part: "the robot one", "the heron mower", "savant in red"."""

from rapidfuzz.distance import OSA

from catalog.figures import Kind, find_figures
from catalog.records import Filter, Record, Ref
from catalog.text.lexicon import Lexicon
from catalog.text.terms import text_terms
from catalog.text.words import name_words, sentences, singular, words
from conversations.assistant.language import ATTRIBUTES, NEGATIONS, POLICY_TERMS, root
from conversations.assistant.offline.references.questions import Question, Token
from conversations.assistant.protocols import Catalogue

MOST_NAMESAKES = 4  # Words that fit more items than this are a search.
OTHER_WORDS = 2
RELATED = 0.33  # The similarity of a word that belongs with a category, as "room" does with hotels.
_DEFINITE = ("the", "that", "this")
INDEFINITE = ("a", "an", "any", "some", "another", "other")


def tag_partial_names(question: Question, in_view: list[list[Record]], catalogue: Catalogue) -> None:
    """Tags each run of words that stands for a few items. `in_view` has the items of each reply, the latest first."""
    for token in question.tokens:
        if not token.is_topic:
            continue
        run, entries = _run_from(token, question, catalogue.lexicon)
        noun = question.next(run[-1])
        if noun.is_product_noun and noun.text.endswith("s") and noun.text != "ones":
            continue  # "The design courses" are a search.
        if all(word.text.isdecimal() for word in run) and _determiner(run, question) not in _DEFINITE:
            continue  # A measure or a count.
        refs = _seen(run, entries, question, in_view, catalogue.lexicon)
        refs = refs or _unseen(run, entries, question, in_view, catalogue)
        refs = refs or _by_description(token, question, in_view, catalogue)
        if refs:
            for word in run:
                word.tag = "name"
            token.refs = tuple(refs)


def belongs_with(word: str, item: Record, catalogue: Catalogue) -> bool:
    """Whether the word may stand for the item, or for what it is sold by."""
    if singular(word) in name_words(f"{item.title} {item.category}"):
        return True
    if any(figure.kind is Kind.DURATION for figure in find_figures(f"2 {word.removesuffix('ly')}s")):  # "A night".
        return True
    return bool(item.category) and catalogue.similarities(word, [item.category.lower()])[0] >= RELATED


def mentions(item: Record, word: str, catalogue: Catalogue) -> bool:
    """Whether the word is in the item's description, its attributes or its FAQs."""
    texts = [item.body, *(f"{detail.label} {detail.value}" for detail in item.details)]
    texts += [f"{faq.title} {faq.body}" for faq in catalogue.read(catalogue.faqs_of(item.id))]
    return set(text_terms(word)) <= set(text_terms(" ".join(texts)))


def _run_from(first: Token, question: Question, lexicon: Lexicon) -> tuple[list[Token], set[int]]:
    """The words from `first` on that are all in some titles, and the items that have those titles."""
    following = question.after(first)
    entries = _with_words(first, lexicon)
    if not entries and following:  # A slip that spelling could not mend shows beside the next word.
        entries = _with_a_slip(first, _with_words(following[0], lexicon), lexicon)
    run = [first]
    pending = []  # Small words count only within a name: "Python from Zero".
    for token in following[:8]:
        narrower = entries & _with_words(token, lexicon)
        if token.is_topic:
            narrower = narrower or _with_a_slip(token, entries, lexicon)
        if not narrower or token.tag in ("name", "condition"):
            break
        pending.append(token)
        if token.is_topic or token.tag in ("budget", "ceiling", "place"):
            run += pending
            pending = []
            entries = narrower
    return run, entries


def _with_words(token: Token, lexicon: Lexicon) -> set[int]:
    entries = [lexicon.with_word(word) for word in name_words(token.text)]
    return set.intersection(*entries) if entries else set()


def _with_a_slip(token: Token, entries: set[int], lexicon: Lexicon) -> set[int]:
    """Those of the items whose title has the word but for one letter."""
    if len(token.text) < 4 or not token.text.isalpha() or len(entries) > 200:
        return set()
    word = singular(token.text)
    return {entry for entry in entries if any(OSA.distance(word, own) == 1 for own in lexicon.names[entry].words)}


def _determiner(run: list[Token], question: Question) -> str:
    """The article of the phrase that the run is in, or ""."""
    for token in question.before(run[0])[:3]:
        word = token.text.split()[-1]
        if word in (*_DEFINITE, *INDEFINITE):
            return word
        if not (token.is_topic or token.tag in ("place", "superlative", "comparative")):
            break
    return ""


def _seen(
    run: list[Token], entries: set[int], question: Question, in_view: list[list[Record]], lexicon: Lexicon
) -> list[Ref]:
    """The items in view that the run names, from the latest reply that has any."""
    is_definite = _determiner(run, question) in _DEFINITE or question.next(run[-1]).text == "one"
    is_definite = is_definite or (len(entries) == 1 and _stands_as_a_name(run, question, lexicon))
    is_plural = singular(run[-1].text) != run[-1].text
    if not is_definite or _is_about_a_policy(run):
        return []
    needs_several = is_plural or question.previous(run[0]).tag in ("comparative", "superlative")
    for items in in_view:
        refs = [item.ref for item in items if item.id in entries or _is_its_kind(run, item, question)]
        if refs and not (needs_several and len(entries) > len(refs) == 1):
            return refs
    return []


def _stands_as_a_name(run: list[Token], question: Question, lexicon: Lexicon) -> bool:
    """Whether it is used as in "I'll go with Python": with no article, describing nothing, and for no category."""
    if _follows_a_pronoun(run, question):
        return False
    following = question.next(run[-1])
    is_in_a_phrase = following.is_topic or following.is_product_noun
    return not (is_in_a_phrase or _determiner(run, question) or lexicon.is_kind(singular(run[-1].text)))


def _follows_a_pronoun(run: list[Token], question: Question) -> bool:
    """Whether an "it" has already given the subject, as in "is it long?", and nothing is set beside it."""
    pronouns = [token for token in question.tagged("it") if token.start < run[0].start]
    is_its_article = pronouns == [question.previous(run[0])] and pronouns[0].text in _DEFINITE
    return bool(pronouns) and not is_its_article and not question.tagged("comparative", "compare", "both")


def _is_its_kind(run: list[Token], item: Record, question: Question) -> bool:
    """Whether "the bed" may be this item of the category Beds. "The medium bed" picks among all of them."""
    is_bare = len(run) == 1 and not question.previous(run[0]).is_topic
    return is_bare and name_words(item.category)[-1:] == name_words(run[0].text)


def _unseen(
    run: list[Token], entries: set[int], question: Question, in_view: list[list[Record]], catalogue: Catalogue
) -> list[Ref]:
    """The items that the run names, if it is clearly a name. One ordinary word seldom is."""
    determiner = _determiner(run, question)
    if determiner in INDEFINITE or (question.tagged("seek") and not determiner) or _is_about_a_policy(run):
        return []
    word = run[0].text
    whole = [entry for entry in entries if len(catalogue.lexicon.names[entry].words) == len(run)]
    refs = [Ref(entry) for entry in sorted(whole or entries)]
    following = question.next(run[-1])
    is_definite = question.previous(run[0]).text in _DEFINITE
    if len(refs) > MOST_NAMESAKES:
        return []
    is_rare = not (catalogue.is_word(word) or catalogue.is_word(singular(word)))
    is_brief = len(question.topic) - len(run) <= OTHER_WORDS  # In a long story, names turn up by chance.
    is_capitalised = run[0].start > 0 and question.typed[run[0].start].isupper()
    if (is_definite and (len(run) > 1 or is_rare)) or (whole and is_capitalised):
        return refs
    if question.tagged("compare") and (whole or len(refs) == 1):
        return refs
    if not is_brief:
        return []
    if following.text == "one" or (is_definite and following.is_product_noun):
        return refs
    if len(run) > 1 or is_rare:
        is_a_kind = catalogue.lexicon.is_kind(singular(run[-1].text)) and singular(run[-1].text) != run[-1].text
        return refs if len(refs) == 1 and not is_a_kind else []
    if not is_definite or (following.tag == "cue" and word in ATTRIBUTES[following.value].columns):
        return []  # "The street address" is no item on Bell Street.
    if in_view and _follows_a_pronoun(run, question):
        return []
    subjects = in_view[0][:MOST_NAMESAKES] if in_view else []
    # "Is the battery included?" is likelier to mean a part of the subject than another item.
    is_own = any(mentions(item, word, catalogue) or belongs_with(word, item, catalogue) for item in subjects)
    return [] if is_own else refs


def _by_description(token: Token, question: Question, in_view: list[list[Record]], catalogue: Catalogue) -> list[Ref]:
    """The item meant by "the Excel one", if only its text has the word: one shown earlier, or the shop's only one."""
    if question.next(token).text != "one" or _determiner([token], question) in INDEFINITE:
        return []
    if len(question.topic) - 1 > OTHER_WORDS:
        return []
    seen = [item.id for items in in_view for item in items]
    having = catalogue.filter(Filter(entries=tuple(seen), mentioning=(token.text,)), len(seen)) if seen else []
    if any(item.id in having for items in in_view[:1] for item in items):
        return []  # It narrows the subject, or asks something of it.
    having = having or catalogue.filter(Filter(mentioning=(token.text,)), 2)
    if len(having) != 1:
        return []
    (item,) = catalogue.read(having)
    its_sentences = [
        words(text) for text in sentences(item.body) if set(text_terms(token.text)) <= set(text_terms(text))
    ]
    is_denied = any(NEGATIONS.intersection(sentence) for sentence in its_sentences)  # "Not waterproof."
    return [] if is_denied else [item.ref]


def _is_about_a_policy(run: list[Token]) -> bool:
    return len(run) == 1 and root(run[0].text) in POLICY_TERMS
