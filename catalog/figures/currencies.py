"""What each currency sign, code and name may stand for, from the Unicode CLDR data in Babel."""

from collections import defaultdict

from babel.core import get_global
from babel.numbers import get_currency_name, get_currency_symbol

from catalog.figures.numbers import any_of

CODES = frozenset(
    code
    for currencies in get_global("territory_currencies").values()
    for code, _, ended, is_tender in currencies
    if is_tender and (ended is None or ended[0] >= 2023)
)
# Beside a number these are more often English than money.
_ORDINARY = frozenset("all top try cup pen mad mop bob gel sos bam rub cop won real mark sol som sum kip dram".split())
_NICKNAMES = {"buck": "dollar", "$": "dollar", "rs": "rupee", "₨": "rupee", "quid": "pound", "£": "pound"}
_LOCAL_SIGNS = {"kr": "SEK NOK DKK ISK", "zł": "PLN", "kč": "CZK", "₽": "RUB", "₺": "TRY", "฿": "THB", "₦": "NGN"}
_LOCAL_SIGNS |= {"₴": "UAH", "¥": "JPY CNY", "us$": "USD", "c$": "CAD", "au$": "AUD", "s$": "SGD", "rm": "MYR"}
_LOCAL_SIGNS |= {"rp": "IDR", "円": "JPY", "元": "CNY", "rmb": "CNY", "pounds sterling": "GBP", "u.s. dollars": "USD"}
_USUAL = ("USD", "INR", "GBP", "JPY", "CHF")


def _markers() -> tuple[dict[str, frozenset[str]], set[str]]:
    """Returns every name, sign and code with the currencies it may mean, and the set of just the signs and codes."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    signs: defaultdict[str, set[str]] = defaultdict(set)
    for code in CODES:
        signs[code.lower()].add(code)
        signs[get_currency_symbol(code, "en").lower()].add(code)
        for count in (1, 2):
            name = get_currency_name(code, count, "en").lower()
            names[name].add(code)
            names[name.split()[-1]].add(code)
    for nickname, name in _NICKNAMES.items():
        if nickname in ("buck", "quid"):
            names[nickname] |= names[name]
        else:
            signs[nickname] |= names[name]
    names["bucks"] = names["buck"]
    signs["$"] |= names["peso"]
    for sign, codes in _LOCAL_SIGNS.items():
        signs[sign] |= set(codes.split())
    markers = {marker: frozenset(codes) for marker, codes in (names | signs).items() if marker[0] != "("}
    return markers, set(signs)


MARKERS, _SIGNS = _markers()
_AS_CODE = f"(?-i:{any_of(code for code in CODES if code.lower() in _ORDINARY - {'all', 'top'})})"
BEFORE = rf"(?:{any_of(_SIGNS - _ORDINARY | {'rupees'})}|{_AS_CODE})"
AFTER = rf"(?:{any_of(MARKERS.keys() - _ORDINARY)}|{_AS_CODE})"


def currencies_of(marker: str) -> frozenset[str]:
    return MARKERS.get(marker.strip().lower().rstrip("."), frozenset())


def usual_currency(candidates: frozenset[str]) -> str:
    """The currency that a shared sign usually means ($ is USD), or "" if none is the usual one (kr)."""
    if len(candidates) == 1:
        return next(iter(candidates))
    return next((code for code in _USUAL if code in candidates), "")
