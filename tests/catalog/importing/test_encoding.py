import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.importing.encoding import decode
from catalog.importing.files import read_paths
from catalog.importing.schema import BadValue, Options

pytestmark = pytest.mark.usefixtures("on_the_command_line")
CZECH = "name,price\nLamp,5 CZK\nKřeslo zelené,32 CZK\n"


@given(
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff"), min_size=2),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_unicode_is_read_exactly_and_without_a_warning(text, encoding):
    assert decode(text.encode(encoding)) == (text, "")


def test_a_pound_sign_in_a_short_windows_file_stays_a_pound_sign():
    text, warning = decode("Fork,£32".encode("cp1252"))
    assert text == "Fork,£32" and "“£32”" in warning


@pytest.mark.parametrize(
    ("content", "sample"),
    [
        ("name,price\nLamp,£5\nCafé table,£9\n".encode("cp1252"), "Café table"),
        (CZECH.encode("cp1250"), "Køeslo zelené"),
        ("name,price\nСтол,5 EUR\n".encode("cp1251"), "Ñòîë"),
        ("name,price\nCafé,".encode() + "£5\n".encode("cp1252"), "CafÃ©"),
    ],
)
def test_an_assumed_encoding_is_named_with_a_name_that_has_accents(write, content, sample):
    (warning,) = read_paths([write("list.csv", content)], Options()).warnings
    assert all(part in warning for part in ("list.csv", "Windows-1252", f"“{sample}”", "--encoding"))


@pytest.mark.parametrize("encoding", ["cp1250", "Windows-1250", "latin2", "utf-16-le", "UTF8", "mac_latin2"])
def test_a_named_encoding_is_used(encoding):
    assert decode(CZECH.encode(encoding), encoding) == (CZECH, "")


def test_a_byte_order_mark_overrides_the_named_encoding():
    assert decode(CZECH.encode("utf-16"), "cp1250") == (CZECH, "")


@pytest.mark.parametrize(
    ("data", "encoding"),
    [(b"Fork,\xa332", "utf-8"), (b"Fork,\xa332 \x81\x8d", ""), (b"\xef\xbb\xbfFork,\xa332 \x81", "")],
)
def test_bytes_that_fit_no_expected_encoding_are_refused_and_not_guessed(data, encoding):
    with pytest.raises(BadValue, match=r"not valid .*--encoding"):
        decode(data, encoding)
