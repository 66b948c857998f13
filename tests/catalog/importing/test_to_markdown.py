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
