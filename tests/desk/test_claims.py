import pytest
from django.utils import timezone

from desk.claims import PRESUMED_DEAD, WORKER_ID, claim
from desk.models import Job, Worker

pytestmark = [pytest.mark.django_db, pytest.mark.cluster]


def claimed(**options):
    return [job.name for job in claim(Job.objects.order_by("name"), **options)]


def test_a_row_of_another_process_is_claimed_only_once_that_process_is_dead(settings):
    settings.IS_CLUSTER = True
    Job.objects.create(name="sweep", worker="other")
    Worker.objects.create(pk="other", seen_at=timezone.now())
    assert claimed() == []
    Worker.objects.update(seen_at=timezone.now() - 2 * PRESUMED_DEAD)
    assert claimed() == ["sweep"] and Job.objects.get().worker == WORKER_ID


def test_a_row_that_another_process_takes_meanwhile_is_skipped():
    Job.objects.bulk_create(Job(name=name) for name in "abc")
    rows = claim(Job.objects.order_by("name"))
    assert next(rows).name == "a"
    Job.objects.filter(name="b").update(worker="other")
    assert [job.name for job in rows] == ["c"]


def test_rows_past_the_limit_stay_free():
    Job.objects.bulk_create(Job(name=name) for name in "ab")
    assert claimed(limit=1) == ["a"] and Job.objects.get(name="b").worker == ""
