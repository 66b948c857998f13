import os
import re

import httpx
import pytest

from tests.served.harness import Chat, Desk


@pytest.mark.skipif("TEST_INSTALLED" not in os.environ, reason="`make test-wheel` runs it.")
def test_the_installed_command_serves_the_demo_with_its_pages_and_files(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    new_desk = Desk(tmp_path)
    new_desk.program = [os.environ["TEST_INSTALLED"]]
    request.addfinalizer(new_desk.kill)
    new_desk.start()
    assert "site-packages" in new_desk.execute("import desk; print(desk.__file__)")
    assert len(Chat(new_desk).say("Which courses cost ₹12,000?")["sources"]) == 2
    browser = httpx.Client(base_url=new_desk.url, trust_env=False, follow_redirects=True)
    browser.get("/staff/")
    form = {"username": "admin", "password": new_desk.password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    pages = [browser.post("/staff/login/", data=form), *map(browser.get, ("/", "/admin/", "/staff/reports/"))]
    files = {file for page in pages for file in re.findall(r'"(/static/[^"]+)"', page.text)} | {"/widget.js"}
    assert "Search transcripts" in pages[0].text and len(files) > 8
    assert {answer.status_code for answer in (*pages, *map(browser.get, files))} == {200}
    assert "Stellen Sie eine Frage" in browser.get("/", headers={"Accept-Language": "de"}).text
    assert "FAIL" not in new_desk.manage("doctor")
