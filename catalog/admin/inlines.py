"""The variants and attributes on an item's page."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.paginator import Page, Paginator
from django.http import HttpRequest

from catalog.admin.forms import AttributeForm, VariantForm, VariantFormSet
from catalog.admin.ownership import attributes_from_shop, connected_shop
from catalog.importing import cells
from catalog.importing.merge import is_outdated_count
from catalog.models import Attribute, Entry, Variant

VARIANTS_PER_PAGE = 50


def variant_page(request: HttpRequest, item: Entry) -> "Page[Any]":
    """The ids of the variants that the page shows. A form with a thousand would be too large to send."""
    ids = item.variants.values_list("pk", flat=True)
    return Paginator(ids, VARIANTS_PER_PAGE).get_page(request.GET.get("variants"))


class VariantInline(admin.StackedInline):
    model = Variant
    form = VariantForm
    formset = VariantFormSet
    verbose_name_plural = "Price and variants"
    fields = [
        ("price", "currency", "price_note", "former_price"),
        ("sku", "options", "in_stock", "active"),
        ("sale_price", "sale_starts", "sale_ends"),
    ]

    def get_extra(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> int:
        return 0 if obj else 1

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        formset = super().get_formset(request, obj, **kwargs)
        if not obj:
            return formset
        class_attributes = {"shown": list(variant_page(request, obj)), "is_from_shop": bool(connected_shop(obj))}
        return type(formset.__name__, (formset,), class_attributes)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and connected_shop(obj)) and super().has_add_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and connected_shop(obj)) and super().has_delete_permission(request, obj)


class AttributeFormSet(forms.BaseInlineFormSet):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._names_from_shop = attributes_from_shop(self.instance)

    def add_fields(self, form: Any, index: int | None) -> None:
        super().add_fields(form, index)
        if form.instance.name in self._names_from_shop:
            for name in form.fields.keys() & {"name", "value", "kind", "DELETE"}:
                form.fields[name].disabled = True


class AttributeInline(admin.TabularInline):
    model = Attribute
    form = AttributeForm
    formset = AttributeFormSet
    extra = 0


def reconcile_stock(item: Entry, *formsets: Any) -> None:
    """Keeps In stock and a count such as "Stock: 0" from contradicting each other. The one that was edited stands."""
    all_forms = [form for formset in formsets for form in formset]
    was_in_stock_edited = any("in_stock" in form.changed_data for form in all_forms)
    edited_attributes = [form.instance for form in all_forms if "value" in form.changed_data]
    in_stock = list(item.variants.values_list("in_stock", flat=True))
    for attribute in item.attributes.all():
        if not is_outdated_count(attribute.name, attribute.value, in_stock):
            continue
        if was_in_stock_edited:
            attribute.delete()
        elif attribute in edited_attributes and len(in_stock) == 1:
            item.variants.update(in_stock=cells.stock(attribute.value))
