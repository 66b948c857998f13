import pytest

from catalog import demo


@pytest.fixture
def school(engine):
    demo.load()
    engine.index.catch_up()
