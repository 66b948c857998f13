import pytest

from desk.languages import accepted_language, supplied_language


@pytest.mark.parametrize(
    ("tag", "language"),
    [("de", "de"), ("pt-BR", "pt"), ("ES_419", "es"), ("it", ""), ("german", ""), ("de-", ""), (7, ""), (None, "")],
)
def test_a_tag_names_a_supplied_language_or_none(tag, language):
    assert supplied_language(tag) == language


@pytest.mark.parametrize(
    ("header", "language"),
    [("fr-CH, fr;q=0.9, en;q=0.8", "fr"), ("it, en;q=0.5, de;q=0.7", "de"), ("it, de;q=0", ""), ("*", ""), (";;", "")],
)
def test_the_browsers_first_supplied_language_is_taken(header, language):
    assert accepted_language(header) == language
