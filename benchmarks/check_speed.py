"""How long the fact check takes on ordinary drafts, and how that grows with a draft's length."""

import os
import statistics
import time
from datetime import date
from decimal import Decimal

from catalog.records import Detail, Money, Offer, Record
from catalog.text.sections import split_sections
from conversations.assistant.check import CheckContext, check

POLICY = "Leave within 10 days of the start and we refund the whole fee. The money arrives in 7 working days."
DRAFTS = [
    "Python from Zero costs ₹8,900.",
    "Python from Zero (PR-1) starts on Monday, 7 April 2031 and runs for six weeks. Would you like to know more?",
    "Python from Zero is ₹8,900 and Linux Essentials is ₹7,200, so together they come to ₹16,100.",
    "| Course | Fee | Length |\n|-|-|-|\n| Python from Zero | ₹8,900 | 6 weeks |\n"
    "| Linux Essentials | ₹7,200 | 6 weeks |",
    "If you leave within ten days of the start, we refund the whole fee. The money arrives in 7 working days.",
    "As I said, it is ₹9,900, and I have applied the code WELCOME for 10% off.",
]
LONG_DRAFTS = {"prose": " ".join(DRAFTS[:3]) + " ", "no full stop": "Python from Zero ₹8,900 and ", "digits": "1,2 "}


def course(id_: int, title: str, price: int) -> Record:
    offer = Offer(id_, f"PR-{id_}", f"PR-{id_}", price=Money(Decimal(price), "INR"))
    details = (Detail("starts_on", "date", "2031-04-07"), Detail("duration", "duration", "6 weeks"))
    return Record(id_, "item", offer.key, title, body="Learn by doing.", all_offers=(offer,), details=details)


def milliseconds(draft: str, context: CheckContext) -> float:
    start = time.perf_counter()
    check(draft, context)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "desk.settings")
    refunds = Record(3, "policy", "refunds", "Refunds", sections=split_sections(POLICY))
    context = CheckContext(
        (course(1, "Python from Zero", 8900), course(2, "Linux Essentials", 7200), refunds), (1, 2), date.today()
    )
    times = [milliseconds(draft, context) for _ in range(100) for draft in DRAFTS]
    print(f"A check: median {statistics.median(times):.1f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.1f} ms")
    for name, piece in LONG_DRAFTS.items():
        lengths = (2500, 5000, 10_000, 20_000)
        best = [min(milliseconds((piece * length)[:length], context) for _ in range(3)) for length in lengths]
        print(f"  {name}:", ", ".join(f"{n:,} characters {ms:.0f} ms" for n, ms in zip(lengths, best, strict=True)))


if __name__ == "__main__":
    main()
