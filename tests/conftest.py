import pytest
from django.contrib.auth.models import Group, Permission, User
from django.test import Client
from hypothesis import settings as hypothesis_settings

from catalog.embeddings import load_embedder
from catalog.lookup import shared_library
from tests.receiver import Receiver
from tests.support import GARDEN, Customer, import_files

hypothesis_settings.register_profile("seeded", derandomize=True, max_examples=150, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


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
