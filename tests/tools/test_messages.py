import io
from gettext import GNUTranslations

import pytest
from babel.messages import Catalog

from tools import messages


@pytest.fixture(scope="module")
def texts():
    return messages.extracted()


def test_texts_are_found_in_python_and_in_templates(texts):
    assert (
        texts.get("costs {price}", "said of an item").locations[0][0]
        == "conversations/assistant/offline/quoter/items.py"
    )
    assert texts.get("%(stars)s out of 5").locations[0][0] == "templates/chat/panel.html"
    assert texts.get("You have {count} more try.").id[1] == "You have {count} more tries."


@pytest.mark.parametrize("language", messages.TRANSLATED)
def test_every_text_is_translated_with_its_placeholders_and_compiled(texts, language):
    def entries(content):
        return GNUTranslations(io.BytesIO(content))._catalog | {"": "The header names Babel's version."}

    catalogue, path = messages.updated(language, texts), messages.po_file(language)
    assert list(messages.problems(catalogue)) == []
    assert entries(path.with_suffix(".mo").read_bytes()) == entries(messages.compiled(catalogue)), "Run make messages."


@pytest.mark.parametrize("language", ["es", "fr", "de", "pt"])
def test_the_supplied_translations_say_that_a_model_made_them(language):
    assert "\n# Model-translated" in messages.po_file(language).read_text(encoding="utf-8")


@pytest.mark.parametrize("translation", ["", "Hallo, {Name}", "Hallo", 'Hallo, "{name}"', "Hallo, **{name}**"])
def test_a_missing_or_broken_translation_is_reported(translation):
    (catalogue := Catalog("de")).add("Hello, {name}", translation)
    assert len(list(messages.problems(catalogue))) == 1


def test_a_text_inside_an_f_string_is_refused(tmp_path, monkeypatch):
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk" / "new.py").write_text("""text = f"{gettext('Hello')}!"\n""")
    monkeypatch.setattr(messages, "ROOT", tmp_path)
    with pytest.raises(ValueError, match="f-string"):
        messages.extracted()
