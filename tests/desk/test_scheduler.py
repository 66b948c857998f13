from datetime import timedelta

from django.utils import timezone

from desk import scheduler
from desk.models import Job, Worker

HOUR = timedelta(hours=1)


def test_a_job_runs_once_in_its_interval(db):
    runs = []
    for _ in range(2):
        scheduler.run_if_due("sweep", HOUR, lambda: runs.append(1))
    assert runs == [1]


def test_another_processs_job_is_taken_over_only_once_it_is_dead(db, settings):
    settings.IS_CLUSTER, runs = True, []
    Job.objects.create(name="sweep", worker="other")
    for silence in (timedelta(), 2 * scheduler.PRESUMED_DEAD):
        Worker.objects.update_or_create(pk="other", defaults={"seen_at": timezone.now() - silence})
        scheduler.run_if_due("sweep", HOUR, lambda silence=silence: runs.append(silence))
    assert runs == [2 * scheduler.PRESUMED_DEAD]
