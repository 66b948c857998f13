"""Gives each column of a plain table its role. What the owner chose stands, and the rest is recognised."""

from catalog.importing import cells
from catalog.importing.advice import advised
from catalog.importing.amounts import Amounts
from catalog.importing.headings import FORMATS, has_word, is_known_public
from catalog.importing.price_columns import find_grid, find_price
from catalog.importing.price_headings import rank_of, read_price_heading
from catalog.importing.schema import ATTRIBUTE, IGNORE, OPTION_PRICE, PRIVATE, ROLES, BadValue, Options, Reading
from catalog.importing.tables import Table

ALSO_ATTRIBUTES = ("stock", "billing", "status")  # These may be attributes too.
# A hidden column may still say which item a row is and whether it is on offer.
_UNSPOKEN = {"sku", "id", "item", "currency", "active", "withdrawn", "unlisted", "sale_starts", "sale_ends"}
_ITEMS, _FAQS, _FLAGS = FORMATS["items"], FORMATS["faqs"], FORMATS["flags"]


def is_of_faqs(names: list[str], chosen: dict[str, str]) -> bool:
    roles = {chosen[name] for name in names if name in chosen} | set(_FAQS.columns_for(set(names) - set(chosen)))
    return roles >= {"question", "answer"} and not is_of_items(names, chosen)


def is_of_items(names: list[str], chosen: dict[str, str]) -> bool:
    free = [name for name in names if name not in chosen]
    roles = {chosen[name] for name in names if name in chosen} | set(_ITEMS.columns_for(free))
    return "name" in roles and (not roles.isdisjoint(["price", "sale_price", OPTION_PRICE]) or any(map(rank_of, free)))


def of_faqs(table: Table, hidden: set[str], options: Options) -> dict[str, str]:
    """Each role with its column."""
    found = _FAQS.columns_for(name for name in table.places if name not in options.columns)
    return {role: name for role, name in found.items() if name not in hidden or role in _UNSPOKEN} | _chosen(
        table, options
    )


def of_items(
    amounts: Amounts, hidden: set[str], options: Options, reading: Reading
) -> tuple[dict[str, str], list[str]]:
    """Each role with its column, and the columns of a grid."""
    table, roles = amounts.table, _chosen(amounts.table, options)
    grid = [name for name in table.places if options.columns.get(name) == OPTION_PRICE]
    free = [name for name in table.places if name not in options.columns]
    free = [name for name in free if name not in hidden or not _UNSPOKEN.isdisjoint(_known(table, [name]))]
    if not ("price" in roles or grid) and (price := find_price(amounts, free, _known(table, free))):
        roles["price"] = price
    roles = (
        _fitting(_known(table, [name for name in free if name not in roles.values()]), roles, amounts, options) | roles
    )
    free = [name for name in free if name not in roles.values()]
    if roles.keys().isdisjoint(["price", "sale_price"]) and not (grid := grid or find_grid(amounts, free)):
        raise _no_column_for(table, "price")
    if "name" not in roles:
        first_price = table.places[roles.get("price") or roles.get("sale_price") or grid[0]]
        # Lists from accounting programs call the names Description.
        roles["name"] = name = _first_text(amounts, [*free, roles.get("description", "")], first_price)
        reading.warnings.append(f"{table.name}: column {table.places[name] + 1} was read as the names.")
        roles = {role: column for role, column in roles.items() if role == "name" or column != name}
    return roles, grid


def _chosen(table: Table, options: Options) -> dict[str, str]:
    roles: dict[str, str] = {}
    for name, role in options.columns.items():
        if (
            name in table
            and role not in (ATTRIBUTE, PRIVATE, IGNORE, OPTION_PRICE)
            and roles.setdefault(role, name) != name
        ):
            raise BadValue(f"two columns have been chosen as “{ROLES[role]}”.")
    return roles


def _known(table: Table, names: list[str]) -> dict[str, str]:
    """The roles that the headings suggest. "Sale price (EUR)" has that of "Sale price"."""
    bases = {read_price_heading(table.heading(name)).base: name for name in reversed(names)}
    known = {role: bases[base] for role, base in _ITEMS.columns_for(bases).items() if role.endswith("_price")}
    for role, name in _FLAGS.columns_for(names).items():
        values = set(table.column(name)) - {""}
        if values and all(map(cells.is_yes_or_no, values)):
            known[role] = name
        elif role == "active" and any(map(cells.is_withdrawn, values)):
            known["status"] = name
    if "unit" in names and any(cell.lower().startswith("per ") for cell in table.sample("unit")):
        known["billing"] = "unit"
    return known | _ITEMS.columns_for(names)


def _fitting(known: dict[str, str], settled: dict[str, str], amounts: Amounts, options: Options) -> dict[str, str]:
    """Those of the suggested roles that make sense beside each other."""
    table, roles = amounts.table, known.keys() | settled.keys()
    # In the plain format the key is the SKU, else the name, and `id` or `code` is an attribute like any other.
    if "name" in table and "price" in table and known.get("sku") != "sku":
        known.pop("sku", None)
    if "price" not in roles and roles >= {"sale_price", "former_price"} and "former_price" in known:
        known["price"] = known.pop("former_price")
    if roles.isdisjoint(["sale_price", "former_price"]) and "discount" not in settled:
        known = {role: name for role, name in known.items() if role not in ("sale_starts", "sale_ends")}
    discount = known.pop("discount", "")
    is_settled = not roles.isdisjoint(["sale_price", "former_price"]) or "price" in options.columns.values()
    if amounts.are_not_all_zero(discount) and not (is_settled or discount in options.decided):
        question = (
            f"is “{table.heading(discount)}” still to be taken off the price, or only something to tell customers?"
        )
        raise BadValue(advised(question, "discount", column=discount))
    return known


def _first_text(amounts: Amounts, names: list[str], price: int) -> str:
    """The column of the items' names, where no heading says so. `price` is the place of the first price."""
    table = amounts.table
    texts = [name for name in table.places if name in names and table.example(name) and not amounts.are_prices(name)]
    texts = [name for name in texts if not has_word(table.heading(name), "trade")]
    # A supplier's name repeats down the rows. If the first text does so more than a later one, the owner is asked.
    others = [name for name in texts[1:] if not is_known_public(table.heading(name)) and table.places[name] < price]
    if not texts or any(len(set(table.sample(name))) > len(set(table.sample(texts[0]))) for name in others):
        raise _no_column_for(table, "name")
    return texts[0]


def _no_column_for(table: Table, role: str) -> BadValue:
    headings = ", ".join(filter(None, table.header))[:300]
    message = (
        f"its columns are {headings}. Items need a name and a price, and FAQs a question and an answer. "
        f"Which column is the {role}?"
    )
    return BadValue(advised(message, "column", role=role, label=ROLES[role]))
