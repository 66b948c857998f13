import pytest

from catalog.importing.to_markdown import from_html

PAGE = """<body><a href="#main">Skip to content</a>
<div>POLICIES: <ul><li><a href="/s">Shipping</a></li><li><a href="/p">Privacy</a></li></ul></div>
<h1>Returns</h1>
<p>Return it within 30 days, unused and in its box. See <a href="/f">fees</a> and <a href="/l">labels</a>.</p>
<p hidden>Old rule: 90 days</p><p style="display: none">Older rule: 120 days</p><button>Print this page</button>
<button aria-controls="sale">Sale items</button><div id="sale" hidden><p>These are final.</p></div>
<form><p>Join our list</p><label>Your e-mail</label><input><button>Subscribe</button></form></body>"""


def test_menus_forms_and_hidden_text_are_left_out_but_a_closed_panel_is_kept():
    assert [line for line in from_html(PAGE).splitlines() if line] == [
        "# Returns",
        "Return it within 30 days, unused and in its box. See [fees](/f) and [labels](/l).",
        "### Sale items",
        "These are final.",
    ]


def test_a_page_that_is_one_form_keeps_its_text():
    assert "30 days" in from_html("<body><form><h1>Returns</h1><p>Within 30 days.</p></form></body>")


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        ("<p>No returns of:</p><ul><li><a href='/a'>Hats</a></li><li><a href='/b'>Socks</a></li></ul>", ["Socks"]),
        ("<button>Sale</button><div style='display:none'>Final.</div>", ["### Sale", "Final."]),
        ("<h2><button>Sale</button></h2><p hidden='until-found'>Final.</p>", ["## Sale", "Final."]),
        ("<form><p>Ask within 14 days.</p><label>Name</label></form>", ["14 days"]),
        (
            "<button aria-controls='a'>UK</button><button aria-controls='b'>USA</button>"
            "<p id='a'>£4</p><p id='b' hidden>£25</p>",
            ["### UK", "£4", "### USA", "£25"],
        ),
    ],
)
def test_terms_in_links_panels_and_forms_are_kept_under_their_headings(html, lines):
    found = [line for line in from_html(f"<h1>Terms</h1>{html}").splitlines() if line][-len(lines) :]
    assert all(expected in line for expected, line in zip(lines, found, strict=True))


def test_a_long_menu_of_unclosed_tags_does_not_stop_a_page():
    page = f"<nav><ul>{'<li>Link' * 500}</ul></nav><main><h1>Returns</h1><p>Within 28 days.</p></main>"
    assert from_html(page).split() == ["#", "Returns", "Within", "28", "days."]
