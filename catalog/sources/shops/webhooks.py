"""Takes a shop's webhooks. They only say what to read again, so a repeated or late one does no harm."""

from contextlib import suppress

from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from catalog.importing.schema import BadValue
from catalog.models import Feed, Shop
from catalog.sources.shops import updates
from catalog.sources.shops.connections import api_of


@csrf_exempt
def receive(request: HttpRequest, id_: int) -> JsonResponse:
    if request.method != "POST":
        return JsonResponse({"error": "Use POST."}, status=405, headers={"Allow": "POST"})
    shop = Shop.objects.exclude(keys="").filter(pk=id_).first()
    if not shop:
        return JsonResponse({"error": "There is no such shop."}, status=404)
    is_signed = False
    subject = ""
    with suppress(BadValue), api_of(shop, seconds=0) as api:
        if api.is_greeting(request.body):
            return JsonResponse({})
        is_signed = api.is_signed(request.headers, request.body)
        if is_signed:
            subject = api.subject_of(request.headers, request.body)
    if not is_signed:
        return JsonResponse({"error": "The signature is wrong."}, status=401)
    # A signed body that is not understood is accepted too: a shop drops a webhook that keeps failing.
    if subject and shop.enabled:
        updates.note(shop, [subject])
    Feed.objects.filter(pk=shop.pk).update(last_webhook_at=timezone.now())
    return JsonResponse({})
