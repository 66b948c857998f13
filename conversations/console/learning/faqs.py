"""Teaches the catalogue a question: as a new FAQ, or as another way to ask one that it has."""

import uuid

from django.db import transaction
from django.utils.text import slugify

from catalog.entries.versions import record_changes
from catalog.models import Faq
from catalog.models.entries import MAX_KEYWORDS_LENGTH
from catalog.records import FAQ
from catalog.search.engine import search_engine
from catalog.text.passages import phrasings
from conversations.assistant.evidence.scoring import Query
from conversations.assistant.evidence.search import search_texts
from conversations.exceptions import Refused
from desk.models import DeskSettings

FAQS_OFFERED = 200


@transaction.atomic
def add_faq(question: str, answer: str, author: str, key: str = "") -> Faq:
    if not key:
        slug = slugify(question)[:60] or "faq"
        key = f"{slug}-{uuid.uuid4().hex[:6]}"
    title = " ".join(question.split())
    faq = Faq.objects.create(kind=Faq.Kind.FAQ, key=key, title=title, body=answer)
    record_changes([faq.pk], author)
    return faq


@transaction.atomic
def add_wording(faq_id: int, question: str, author: str) -> Faq:
    faq = Faq.objects.select_for_update().filter(pk=faq_id).first()
    if faq is None:
        raise Refused("That FAQ has been deleted. Choose another one.")
    wordings = [*phrasings(faq.keywords), " ".join(question.split())]
    faq.keywords = "\n".join(dict.fromkeys(wordings))
    if len(faq.keywords) > MAX_KEYWORDS_LENGTH:
        raise Refused(f"That FAQ's other ways to ask would pass {MAX_KEYWORDS_LENGTH:,} characters. Remove some first.")
    faq.save(update_fields=["keywords"])
    record_changes([faq.pk], author)
    return faq


def faqs_near(question: str) -> list[tuple[int, str]]:
    """Returns the id and title of each FAQ to choose from. Those nearest to the question come first."""
    matches = search_texts(search_engine().open(DeskSettings.load().wall_clock()), Query(question))
    nearest = {match.record.id: match.record.title for match in matches if match.record.kind == FAQ}
    others = Faq.objects.filter(active=True, about=None).order_by("title").values_list("id", "title")[:FAQS_OFFERED]
    return list((nearest | dict(others)).items())
