"""The page in a real browser. No test may leave a console error or ask another host."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from support.odd_names import SQL, TAG
from support.running import read_tsv

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser, server):
    page, faults = browser.new_page(base_url=server.url), []
    own = (server.url, f"blob:{server.url}", "data:")
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def visit(page, view, **asked):
    page.goto("about:blank")
    page.goto(f"/#/{view}?{urlencode(asked)}")
    page.wait_for_selector("h1")
    expect(page.locator(".waiting")).to_have_count(0)


def table(page, name):
    return page.get_by_role("table", name=name, exact=True)


def test_search_by_keyboard_to_tregs_and_a_gene(page, server):
    page.goto("/")
    page.wait_for_selector("h1")
    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.type("brai")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("brain")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")

    rows = server.rows("tregs", tissue="brain")
    genes = table(page, "Ranked genes").get_by_role("link")
    expect(genes).to_have_text([row["symbol"] for row in rows])
    expect(page.locator("figure img")).not_to_have_js_property("naturalWidth", 0)
    page.get_by_role("button", name="Total RNA t").press("Enter")
    by_t = [row["symbol"] for row in sorted(rows, key=lambda row: row["total_rna_t"])]
    expect(genes).to_have_text(by_t)
    page.reload()
    expect(genes).to_have_text(by_t)

    genes.first.press("Enter")
    expect(page.locator("h1")).to_have_text(by_t[0])
    expect(table(page, "Calls by tissue")).to_contain_text("liver")
    expect(table(page, "Ranks as a TREG")).to_contain_text("simulated-brain")


def test_a_consensus_leads_to_its_data_sets_whose_names_stay_text(page):
    visit(page, "tregs", tissue="kidney", top="all")
    expect(table(page, "Ranked genes")).to_contain_text("Mean relative rank")
    table(page, "Data sets of the tissue").get_by_role("link", name=SQL).click()
    expect(table(page, "Ranked genes")).to_contain_text("Worst zeros")

    table(page, "Ranked genes").get_by_role("link", name=TAG).click()
    expect(page.locator("h1")).to_have_text(TAG)
    table(page, "Ranks as a TREG").get_by_role("link", name=TAG).click()
    expect(table(page, "Markers")).to_contain_text("Infinity")
    page.locator("#search").fill("<img")
    expect(page.get_by_role("listbox")).to_contain_text(TAG)

    assert page.locator("img[src=x]").count() == 0 and page.title() == f"{TAG} · genefloor"


def test_an_upload_and_a_failed_one(page, demo):
    visit(page, "call")
    page.set_input_files("[type=file]", demo / "new_liver" / "abundance.tsv")
    page.get_by_role("button", name="Call genes").click()
    expect(table(page, "Calls")).to_contain_text("present")
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("simulated")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download TSV").click()
    assert len(read_tsv(started.value.path())) == 552

    bad = {"name": "<b>notes.tsv", "mimeType": "text/plain", "buffer": b"not a library"}
    page.set_input_files("[type=file]", bad)
    page.get_by_role("button", name="Call genes").click()
    expect(page.get_by_role("alert")).to_contain_text("<b>notes.tsv")
    expect(table(page, "Calls")).to_have_count(0)


def test_every_view_fits_a_narrow_screen(page):
    page.set_viewport_size({"width": 360, "height": 700})
    views = [
        ("", {}, "In release second"),
        ("", {"release": "nonesuch"}, "no release 'nonesuch'"),
        ("tregs", {"tissue": "heart"}, "No data"),
        ("tregs", {"tissue": "brain", "gene": "sim4", "size": 2}, "Held-out R²"),
        ("gene", {"gene": "twin"}, "It can mean 2 genes"),
        ("gene", {"gene": "nonesuch"}, "Unknown gene"),
        ("genes", {"gene": "sim3 twin"}, "ambiguous"),
        ("datasets", {"release": "demo"}, "simulated-brain"),
        ("species", {"species": "simulated"}, "(MITT)"),
        ("expressed", {"species": "simulated", "tissue": "liver"}, "called present"),
        ("deconvolve", {}, "Drop a bulk table"),
        ("release", {"before": "demo"}, "We used genefloor"),
        ("api", {}, "POST /v1/call"),
    ]
    for view, asked, words in views:
        visit(page, view, **asked)
        expect(page.locator("main")).to_contain_text(words)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
