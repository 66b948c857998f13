from hypothesis import given
from hypothesis import strategies as st

from catalog.records import Section
from catalog.text.sections import split_sections


def test_a_section_keeps_its_heading_and_a_list_its_introduction():
    text = "# Tax\n\nIntro.\n\n## Canada\n\nWe collect in:\n\n* Alberta\n* Yukon"
    assert split_sections(text) == (
        Section("Tax", "Intro."),
        Section("Tax › Canada", "We collect in:\n\n- Alberta\n- Yukon"),
    )


def test_only_links_that_lead_somewhere_are_kept():
    text = "[Help](https://shop.example/help), [terms](../terms.md), [us]({{ site.email }}) and <span>more</span>."
    assert split_sections(text)[0].text == "[Help](https://shop.example/help), terms, us and more."


def test_a_table_row_keeps_its_column_names():
    assert split_sections("| Zone | Fee |\n|-|-|\n| EU | €5 |")[0].text == "- Zone: EU, Fee: €5"


@given(st.lists(st.tuples(st.sampled_from(["", "- ", "1. ", "> ", "    "]), st.integers(1, 300)), max_size=8))
def test_no_word_of_a_policy_is_lost(blocks):
    text = "\n\n".join(mark + " ".join(f"W{i}x{n}." for n in range(length)) for i, (mark, length) in enumerate(blocks))
    kept = " ".join(section.text for section in split_sections(text))
    assert [word for word in kept.split() if word[0] == "W"] == [word for word in text.split() if word[0] == "W"]
