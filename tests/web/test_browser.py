"""The page and the reports in headless Chromium, by clicks and keys."""

import os
import shutil

import docx
import pytest
from playwright.sync_api import expect, sync_playwright

import docsim
from tests.conftest import EXAMPLE, read_jsonl, run_cli, serving, write_jsonl

pytestmark = pytest.mark.xdist_group("browser")
PAPERS = read_jsonl(EXAMPLE)
MARKUP = """<img src=x onerror="window.ran=1"></textarea><script>window.ran=1</script>"""
ARABIC = "دراسة تأثير ارتفاع حرارة البحر على الشعاب المرجانية وتنوع الأسماك قرب السواحل الغربية خلال عشر سنوات"
RECORDS = [
    *PAPERS,
    {**PAPERS[0], "id": f'10.1/x?y#"><b>{MARKUP}', "title": f"{PAPERS[0]['title']} {MARKUP}"},
    {"id": "ar", "title": ARABIC[:40], "abstract": ARABIC},
]
COPIED = [PAPERS[row]["abstract"].rstrip(".") for row in (5, 10)]
MANUSCRIPT = f"👩‍🔬 Cafe\u0301 𝒜 notes {MARKUP}\n{COPIED[0]}. Zebra 😀😀 stripes deter biting flies. {COPIED[1]}."


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path and not os.environ.get("DOCSIM_TEST_ALL"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        assert path
        chromium = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        expect.set_options(timeout=40_000)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return docsim.Index.build(RECORDS, tmp_path_factory.mktemp("served") / "index").path


@pytest.fixture(scope="module")
def url(browser, folder):
    with serving(folder) as process:
        yield process.url
    assert "Traceback" not in process.said


@pytest.fixture
def page(browser):
    """Afterwards: no script of the data ran, none of ours failed, and nothing was asked of another host."""
    context, faults = browser.new_context(), []
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda asked: asked.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(asked.url))
    yield page
    assert (page.evaluate("window.ran"), page.locator("main img, main script").count(), faults) == (None, 0, [])
    context.close()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_a_search_through_the_graph_and_back(page, url):
    page.goto(url)
    page.get_by_role("searchbox").fill("solid electrolyte")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("link", name=PAPERS[10]["title"]).click()
    expect(page).to_have_url(f"{url}/document?id=battery-solid")
    expect(page.locator(".ranked .words").first).to_contain_text("lithium")
    node = page.locator("a.node").first
    title = node.inner_text()
    node.click()
    expect(page.locator("h1")).to_have_text(title)
    page.go_back()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("solid electrolyte")


def test_filters_are_kept_in_the_address(page, url):
    page.goto(f"{url}/document?id=coral-recovery")
    page.get_by_text("Filter by year").press("Enter")
    page.get_by_label("Not a copy").check()
    page.get_by_role("combobox").select_option("Keyword")
    page.get_by_label("The value that").fill("Ocean Warming")
    page.keyboard.press("Enter")
    expect(page.locator(".ranked > li")).to_have_count(1)
    page.get_by_role("link", name="By context").click()
    expect(page.get_by_label("Not a copy")).to_be_checked()
    page.get_by_label("Only keywords: Ocean Warming").uncheck()
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".ranked > li").nth(1)).to_be_visible()


def test_a_reading_list_is_dropped_and_its_result_kept(page, url):
    page.goto(f"{url}/recommend")
    page.get_by_label("Paste your reading list").fill("coral-recovery")
    make = "text => { const drop = new DataTransfer(); drop.items.add(new File([text], 'my.bib')); return drop }"
    entry = f"@article{{a, title = {{{PAPERS[10]['title']}}}}}"
    page.dispatch_event("#list", "drop", {"dataTransfer": page.evaluate_handle(make, entry)})
    page.get_by_role("button", name="Recommend").click()
    expect(page.get_by_text("From 2 items on your list")).to_be_visible()
    page.locator(".because").get_by_role("link", name=PAPERS[10]["title"]).first.click()
    expect(page.locator("h1")).to_have_text(PAPERS[10]["title"])
    page.go_back()
    expect(page.get_by_text("From 2 items on your list")).to_be_visible()
    expect(page.get_by_label("From year")).to_be_hidden()


def test_by_keyboard_alone(page, url):
    page.goto(url)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("dendrites\n")
    expect(page.get_by_text("1 result.")).to_be_visible()
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Enter"):  # The skip link, the box, its button, the result.
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text(PAPERS[10]["title"])


def test_empty_and_error_states(page, url):
    page.goto(f"{url}/?q=zzzz")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.goto(f"{url}/document?id=ar")
    expect(page.get_by_text("too few of its words")).to_be_visible()
    page.goto(f"{url}/document?id={MARKUP}")
    expect(page.get_by_role("alert")).to_contain_text("no record with the id")
    page.get_by_role("link", name="Check").click()
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.get_by_role("alert")).to_have_text("Paste a text, or choose a file.")
    held = []
    page.route("**/check", held.append)
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.get_by_text("Checking the manuscript")).to_be_visible()
    while not held:
        page.wait_for_timeout(20)
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")


def assert_shows_the_manuscript(page):
    marks = page.locator(".manuscript .text mark")
    expect(marks).to_have_text(COPIED)
    assert len({mark.evaluate("mark => getComputedStyle(mark).backgroundColor") for mark in marks.all()}) == 2
    assert page.locator(".manuscript .text").text_content().replace("\r", "") == MANUSCRIPT
    marks.last.click()
    expect(page.locator(":target td mark")).to_have_text([COPIED[1]] * 2)


def test_a_pasted_manuscript_is_coloured_by_source(page, url):
    page.goto(f"{url}/check")
    page.get_by_label("Paste it here").fill(MANUSCRIPT)
    page.get_by_role("button", name="Check", exact=True).click()
    assert_shows_the_manuscript(page)
    page.get_by_text("Leave out the author").click()
    page.get_by_label("The ids of those records").fill(PAPERS[5]["id"])
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.locator(".manuscript .text mark")).to_have_text(COPIED[1:])


def test_a_dropped_and_a_chosen_file(page, url, tmp_path):
    page.goto(f"{url}/check")
    make = "([text, name]) => { const drop = new DataTransfer(); drop.items.add(new File([text], name)); return drop }"
    page.dispatch_event("#text", "drop", {"dataTransfer": page.evaluate_handle(make, [MANUSCRIPT, f"{MARKUP}.txt"])})
    expect(page.locator("#result h2").first).to_have_text(f"{MARKUP}.txt")
    assert_shows_the_manuscript(page)
    word = docx.Document()
    word.add_paragraph(PAPERS[7]["abstract"])
    word.save(tmp_path / "draft.docx")
    page.get_by_label("Or choose a file").set_input_files(tmp_path / "draft.docx")
    expect(page.locator("[data-novelty]")).to_have_text("0%")


def written(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    return [folder / f"{name}.txt" for name in texts]


def test_back_and_reload_keep_each_result_with_its_exclusions(page, url, tmp_path):
    marks, excluded = page.locator(".manuscript .text mark"), page.locator("[data-excluded]")
    page.goto(f"{url}/check")
    page.get_by_label("Or choose a file").set_input_files(written(tmp_path, draft=MANUSCRIPT))
    marks.last.click()
    page.locator(":target h3 a").click()
    expect(page.locator("h1")).to_have_text(PAPERS[10]["title"])
    page.go_back()
    expect(marks).to_have_text(COPIED)
    page.reload()
    page.get_by_text("Leave out the author").click()
    page.get_by_label("The ids of those records").fill(PAPERS[5]["id"])
    page.get_by_label("Skip quotations").check()
    page.get_by_role("button", name="Check", exact=True).click()
    expect(marks).to_have_text(COPIED[1:])
    page.reload()
    expect(excluded).to_contain_text(PAPERS[5]["title"])
    expect(page.get_by_label("The ids of those records")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    download.value.save_as(report := tmp_path / download.value.suggested_filename)
    page.go_back()
    expect(excluded).to_have_text("Nothing")
    expect(page.get_by_label("The ids of those records")).to_have_value("")
    expect(page.get_by_label("Skip quotations")).not_to_be_checked()
    page.goto(report.as_uri())
    expect(marks).to_have_text(COPIED[1:])
    assert report.name == "check-draft.html"


def test_the_file_chosen_last_is_the_one_shown(page, url, tmp_path):
    held = []
    page.goto(f"{url}/check")
    page.route("**/check", lambda route: route.continue_() if held else held.append(route))
    for path in written(tmp_path, slow=COPIED[0], quick=COPIED[1]):
        page.get_by_label("Or choose a file").set_input_files(path)
        while not held:
            page.wait_for_timeout(20)
    expect(page.locator("#result h2").first).to_have_text("quick.txt")
    held[0].fulfill(content_type="text/html", body="<div id=result><h2>slow.txt</h2></div>")
    page.wait_for_timeout(200)
    assert page.locator("#result h2").first.inner_text() == "quick.txt"


def test_a_text_that_is_in_the_index_is_excluded_by_one_click(page, url):
    page.goto(f"{url}/check")
    page.get_by_label("Paste it here").fill(f"{RECORDS[13]['title']}\n\n{ARABIC}")
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.locator("#result .note")).to_have_count(1)
    page.get_by_label("Paste it here").fill("Another text")
    page.get_by_role("button", name="Exclude it").click()
    expect(page.locator("[data-excluded]")).to_contain_text("The record ar")
    expect(page.locator("[data-novelty]")).to_have_text("100%")
    expect(page.locator(".manuscript .text")).to_contain_text(ARABIC)


def test_two_files_are_compared_less_those_to_ignore(page, url, tmp_path):
    draft, both, task, empty = written(tmp_path, draft=MANUSCRIPT, both=". ".join(COPIED), task=COPIED[0], empty="")
    page.goto(f"{url}/compare")
    page.get_by_text("Ignore a text").click()
    page.get_by_label("Files to ignore").set_input_files(task)
    page.get_by_label("Or the first file").set_input_files(draft)
    page.get_by_label("Or the second file").set_input_files(empty)
    expect(page.get_by_role("alert")).to_have_text("empty.txt has no text.")
    page.get_by_label("Or the second file").set_input_files(both)
    expect(page.locator(".text mark")).to_have_text(COPIED[1:] * 2)
    expect(page.locator(".text .left-out")).to_contain_text(COPIED[:1] * 2)
    expect(page.locator("[data-excluded]")).to_contain_text("task.txt")
    page.get_by_role("button", name="Remove the files").click()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".text mark")).to_have_text(COPIED * 2)


def test_it_works_without_scripts(browser, url):
    page = browser.new_context(java_script_enabled=False).new_page()
    page.goto(f"{url}/compare")
    page.get_by_label("First text").fill(MANUSCRIPT)
    page.get_by_label("Second text").fill(PAPERS[5]["abstract"])
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".text mark")).to_have_text(COPIED[:1] * 2)
    expect(page.get_by_label("First text")).to_have_value(MANUSCRIPT)


def test_duplicates_load_and_lead_side_by_side(page, url):
    page.goto(url)
    page.get_by_role("link", name="Duplicates").click()
    expect(page.get_by_text("Comparing all records")).to_be_visible()
    expect(page.get_by_text("2 records in 1 group")).to_be_visible()
    page.get_by_role("link", name="side by side").click()
    expect(page.locator(".text mark").first).to_be_visible()
    page.locator("h3 a").first.click()
    expect(page.locator("h1")).to_have_text(PAPERS[0]["title"])


def test_on_a_phone_and_from_right_to_left(page, url):
    page.set_viewport_size({"width": 340, "height": 700})
    for address in (
        "/",
        "/document?id=coral-heat",
        "/compare?id=coral-heat&other_id=ar",
        "/duplicates",
        "/recommend",
        "/check",
    ):
        page.goto(url + address)
        assert fits(page), address
    page.get_by_label("Paste it here").fill(ARABIC)
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.locator(".manuscript .text mark")).to_have_css("direction", "rtl")
    assert fits(page)


def test_signing_in_leads_to_the_page_that_was_asked_for(page, folder):
    with serving(folder, "--token", "s3cret") as process:
        page.goto(f"{process.url}/document?id=battery-solid")
        for token in ("wrong", "s3cret"):
            page.get_by_label("asks for a token").fill(token)
            page.keyboard.press("Enter")
            expect(page.get_by_role("alert") if token == "wrong" else page.locator(".graph")).to_be_visible()
        expect(page.locator("h1")).to_have_text(PAPERS[10]["title"])
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        page.go_back()
        expect(page.locator("h1")).to_have_text("Sign in")


def test_each_report_is_one_printable_file(page, folder, tmp_path):
    def opened(*arguments):
        run_cli(*arguments, "--html", report := tmp_path / f"{arguments[0]}.html")
        asked.clear()
        page.goto(report.as_uri())
        assert asked == [report.as_uri()]
        assert (page.locator("a:not([href^='#']), body script, [src], link").count(), page.evaluate("window.ran")) == (
            0,
            None,
        )
        assert str(tmp_path) not in page.content()
        assert page.pdf().startswith(b"%PDF")

    asked, draft, source = [], tmp_path / "<i>draft.txt", tmp_path / "source.txt"
    page.on("request", lambda request: asked.append(request.url))
    draft.write_text(MANUSCRIPT)
    source.write_text(PAPERS[5]["abstract"])
    opened("check", folder, draft)
    expect(page.locator("h2").first).to_have_text("<i>draft.txt")
    assert_shows_the_manuscript(page)
    opened("compare", draft, source)
    expect(page.locator(".text mark")).to_have_text(COPIED[:1] * 2)
    opened("duplicates", folder)
    expect(page.locator("h3")).to_have_text([RECORDS[12]["id"], "coral-heat"])
    expect(page.locator("mark").last).to_contain_text(PAPERS[0]["abstract"][:60])

    cited = {
        "title": "Zebra stripes deter biting flies in savanna herds",
        "authors": ["Ng, A."],
        "year": 2020,
        "journal": "J",
    }
    references = [{**cited, "id": "a"}, {**cited, "id": MARKUP}, {**cited, "id": "c", "year": 2012}]
    opened("dedupe", write_jsonl(tmp_path / "<b>.jsonl", references))
    expect(page.locator("tfoot td")).to_have_text(["All", "3", "1", "2"])
    expect(page.locator("mark")).to_have_text(["2020", "2012"])
    expect(page.get_by_text("<b>.jsonl")).to_be_visible()


def test_a_report_never_replaces_its_input(tmp_path):
    (draft := tmp_path / "draft.html").write_text("<p>Mine</p>")
    with pytest.raises(docsim.UsageError, match="both an input and an output"):
        docsim.compare(draft, "other", html=draft)
    assert draft.read_text() == "<p>Mine</p>"


def test_reviewing_doubtful_pairs_in_the_report(page, tmp_path):
    titles = ["=Walking and balance in later life", "Diet and sleep in shift workers", "Salt and blood pressure at sea"]
    records = [
        {"title": title, "authors": ["Lee, K"], "journal": "J", "volume": str(len(title)), "pages": at}
        for title in titles
        for at in "57"
    ]
    records = [record | {"id": f"-{at},{MARKUP}"} for at, record in enumerate(records)]
    records[0]["abstract"], records[1]["abstract"] = "We saw 412 adults.", "We saw 96 children."
    source, report = write_jsonl(tmp_path / "a.jsonl", records), tmp_path / "report.html"
    assert docsim.dedupe(source, html=report).num_rows == 6
    page.goto(report.as_uri())
    expect(page.locator(".abstract mark")).to_have_text(["412 adults", "96 children"])
    for key in "yyn":  # The first key only shows a pair.
        page.keyboard.press(key)
    page.reload()
    expect(page.locator("#progress")).to_have_text("2 of 3 marked")
    page.get_by_text("One work", exact=True).last.click()
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save").click()
    saving.value.save_as(decisions := tmp_path / "decisions.csv")
    kept = docsim.dedupe(source, decisions=decisions, html=report)["title"].to_pylist()
    assert [title[:4] for title in kept] == ["=Wal", "Diet", "Diet", "Salt"]
    page.reload()
    expect(page.get_by_role("heading", name="3 pairs decided before")).to_be_visible()
    expect(page.locator("#progress")).to_have_text("3 of 3 marked")
