from importlib import import_module
from io import StringIO

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core.management import call_command
from django.db import connection
from django.db.models.signals import post_migrate
from django.dispatch import receiver as receiver_of
from django.test import Client
from hypothesis import settings as hypothesis_settings

from catalog.search.embeddings import load_embedder
from catalog.search.lookup import shared_library
from tests.receiver import Receiver
from tests.support import GARDEN, Customer, configure, import_files, orders_csv

hypothesis_settings.register_profile("seeded", derandomize=True, max_examples=150, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
_after_the_flush = []


@pytest.fixture
def library(db, settings, tmp_path):
    """Each test has a new database, so it needs a new index and lexicon too."""
    assert load_embedder().is_semantic, "the tests need the embedding model"
    settings.DATA_DIR = tmp_path
    shared_library.cache_clear()
    yield shared_library()
    shared_library().index.close()
    shared_library.cache_clear()


@pytest.fixture
def garden(library):
    import_files(GARDEN, currency="GBP")
    library.index.catch_up()
    return library


@pytest.fixture
def customer(garden):
    return Customer()


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def signed_in(db):
    def signed_in(*permissions):
        user = User.objects.create_user(f"user{User.objects.count()}", is_staff=True)
        user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
        client = Client()
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture
def hire(db):
    def hire(role, name=None):
        user = User.objects.create_user(name or f"user{User.objects.count()}", is_staff=True)
        user.groups.add(Group.objects.get(name=role))
        user.client = Client()
        user.client.force_login(user)
        return user

    return hire


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
        receiver.shutdown()


@pytest.fixture
def orders(garden, write):
    configure(refund_window_days=28, auto_approval_limit="100 GBP")
    call_command("import_orders", write("orders.csv", orders_csv()), stdout=StringIO())


@pytest.fixture
def really_committed(transactional_db):
    """Emptying the database afterwards needs the audit log's guard out of the way."""
    yield
    guard = import_module("desk.migrations.0003_audit_is_append_only")
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DROP TRIGGER audit_no_delete")
            _after_the_flush.append(guard.STATEMENTS["sqlite"][1])
        else:
            cursor.execute("DROP TRIGGER audit_append_only ON desk_auditevent")
            _after_the_flush.append(guard.STATEMENTS["postgresql"][1])


@receiver_of(post_migrate)
def _guard_again(**signal):
    while _after_the_flush:
        connection.cursor().execute(_after_the_flush.pop())
