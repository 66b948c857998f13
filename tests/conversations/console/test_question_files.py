import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from conversations.console.question_files import MAX_BYTES, from_file, from_text
from conversations.exceptions import Refused

QUESTIONS = st.lists(st.from_regex(r"[a-zé£\"][a-zé,;|\"]{2,8}( [a-z,;]{1,5}){0,3}\?", fullmatch=True), min_size=1)


@given(QUESTIONS, st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.integers(0, 2))
def test_a_table_gives_its_questions_however_it_is_saved(questions, delimiter, encoding, place):
    rows = [[*["Date", "Sender"][:place], "Question"], *([*["1 May", "Sam"][:place], text] for text in questions)]
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(rows)
    assert from_file("asked.csv", text.getvalue().encode(encoding)) == (list(dict.fromkeys(questions)), "")


@given(st.binary(max_size=200), st.sampled_from(["a.txt", "a.csv", "a.xlsx"]))
def test_any_bytes_give_questions_or_a_refusal(data, name):
    try:
        assert all(from_file(name, b"question\n" + data)[0])
    except Refused as refusal:
        assert str(refusal)


def test_a_workbook_with_a_title_row():
    book = Workbook()
    for row in (["From the mailbox"], [], ["Who", "Questions"], ["Sam", "Do you\ndeliver?"], ["Al", None]):
        book.active.append(row)
    book.save(data := io.BytesIO())
    assert from_file("Asked.XLSX", data.getvalue())[0] == ["Do you deliver?"]


def test_lines_keep_their_commas_and_lose_card_numbers():
    first, second = from_text(" Red, or blue? \r\n\r\nRed, or blue?\nIs 4111 1111 1111 1111 valid?")
    assert first == "Red, or blue?" and "4111 1111" not in second
    questions, warning = from_file("a.txt", "Crème, or café?".encode("cp1252"))
    assert questions == ["Crème, or café?"] and "Windows-1252" in warning


@pytest.mark.parametrize(
    "name, data, cause",
    [
        ("a.txt", "\n".join(f"Is it {n}?" for n in range(501)).encode(), "501 questions"),
        ("a.txt", b"a" * 4001, "limit is 4,000"),
        ("a.txt", b" " * (MAX_BYTES + 1), "2 MB"),
        ("a.txt", b"\n \n", "no questions"),
        ("a.csv", b"date,text\n1 May,Do you deliver?", "no column headed Question"),
        ("a.pdf", b"%PDF", "not a TXT"),
    ],
    ids=lambda value: value[:12],
)
def test_a_refusal_names_its_cause(name, data, cause):
    with pytest.raises(Refused, match=cause):
        from_file(name, data)


def test_one_column_needs_no_heading():
    assert from_file("a.csv", b'Do you deliver?\r\n"Red, or blue?"\r\n')[0] == ["Do you deliver?", "Red, or blue?"]
    with pytest.raises(Refused, match="no column headed Question"):
        from_file("a.csv", b"1 May;Do you deliver?")
