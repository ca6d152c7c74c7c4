"""The workbench in Chromium, against the real coordinator."""

import base64
import io
import json
import re
import shutil
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from datetime import date

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from lab.browser import CHROMIUM, Workbench, chromium, fill_in
from lab.commands import eventually
from lab.people import another_photo, covered_photo
from sketchid.client import Record, Sex
from sketchid.face.extract import Extractor
from sketchid.face.occlusion import covers

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=20_000)

MARKUP = '<img src=x onerror="document.title=1"><b>Ruiz</b> & Sons'
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
TRANSFER = """([name, data]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.fromBase64(data)], name));
  return transfer;
}"""


@pytest.fixture(scope="module")
def gallery(server, cast):
    """Person 0 has markup for a name, and a second booking in the other county."""
    records = {
        Record(
            "south" if n % 2 else "north",
            f"B{n}",
            f"P{n}",
            f"N\u00fa\u00f1ez{n}" if n else MARKUP,
            date(1970 + n, 1, 1),
            Sex.FEMALE if n % 3 == 1 else Sex.MALE,
        ): n
        for n in range(23)
    }
    records[Record("south", "again", "P0", "Ruiz")] = 23
    assert not any(
        o.cause for o in server.client.enroll((r, cast.photos[n]) for r, n in records.items())
    )
    for name, role in ("ann", "examiner"), ("bob", "examiner"), ("clerk", "enroller"):
        server.add_user(name, role, "north")
    server.add_user("aud", "auditor", "state")
    return records


@pytest.fixture(scope="module")
def sketches(cast, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sketches")
    for number, sketch in enumerate(cast.sketches):
        (folder / f"{number}.jpg").write_bytes(sketch)
    return [folder / f"{number}.jpg" for number in range(len(cast.sketches))]


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def desk(server, gallery, browser):
    """Opens a user's workbench. No script may fail, break the policy or ask for another host."""
    faults = []

    def open_as(name, *options):
        workbench = stack.enter_context(Workbench(server.folder.with_name(name), *options))
        page = stack.enter_context(workbench.open(browser))
        page.workbench = workbench
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda m: "Failed to load" in m.text or faults.append(m.text))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
        return page

    with ExitStack() as stack:
        yield open_as
    assert faults == []


def audit_page(page):
    """It meets WCAG AA as far as axe can tell, and fits the screen's width."""
    found = Axe().run(page, options={"runOnly": WCAG_AA}).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
    assert page.evaluate("(m => m.scrollWidth <= m.clientWidth)(document.querySelector('main'))")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def transfer(page, path):
    return page.evaluate_handle(TRANSFER, [path.name, base64.b64encode(path.read_bytes()).decode()])


def listed(page):
    """The record ids in the grid, in its order."""
    expect(page.get_by_role("heading", name="Results")).to_be_visible()
    cards = page.locator(".grid li:not([hidden])").all_inner_texts()
    return [re.search(r"(?:north|south) (\w+)", card)[1] for card in cards]


def saved(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_bytes()


def last_search(server, case):
    return list(server.client.audit.entries("search", case=case))[-1]


def test_from_a_dropped_sketch_to_a_reviewed_lead_and_its_export(
    desk, server, cast, gallery, sketches
):
    ann = desk("ann")
    expect(ann.locator(".kept")).to_contain_text("23 people would be searched, in 24 bookings")
    ann.get_by_label("Case number").fill(MARKUP)
    ann.get_by_label("Offense", exact=True).fill("Robbery")
    ann.locator(".drop").dispatch_event("drop", {"dataTransfer": transfer(ann, sketches[0])})
    expect(ann.locator(".views img")).to_have_count(7)
    audit_page(ann)
    press(ann, "Search")
    assert listed(ann) == [record.record_id for record, _ in cast.expected(gallery, 0)]
    for text in MARKUP, "not an identification", "Searched 24 of 24", "by chance":
        expect(ann.locator(".results")).to_contain_text(text)
    audit_page(ann)

    ann.keyboard.press("Enter")
    expect(ann.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(ann.get_by_role("meter")).to_have_count(6)
    expect(ann.get_by_alt_text("The candidate")).to_have_js_property("naturalWidth", 768)
    press(ann, "south again")
    expect(ann.locator("figcaption").last).to_have_text("south again")
    ann.keyboard.press("m")
    ann.keyboard.type(f"Ears {MARKUP}")
    press(ann, "Mark as a possible lead")
    expect(ann.locator(".decision")).to_contain_text("waits for review")
    expect(ann.get_by_role("button", name=re.compile("Agree|Lead report"))).to_have_count(0)
    audit_page(ann)

    bob = desk("bob")
    go(bob, "Leads")
    queue = bob.get_by_role("table", name="Waiting for your review")
    expect(queue).to_be_visible()
    audit_page(bob)
    queue.get_by_role("link", name=MARKUP).click()
    expect(bob.locator("blockquote")).to_have_text(f"Ears {MARKUP}")
    bob.get_by_label("Your own reasons").fill("The chin too")
    press(bob, "Agree")
    report = saved(bob, "Lead report").decode()
    assert "The chin too" in report and "&lt;b&gt;Ruiz" in report and "<b>Ruiz" not in report

    go(bob, "Cases")
    press(bob, MARKUP)
    with zipfile.ZipFile(io.BytesIO(saved(bob, "Export for disclosure"))) as archive:
        case = json.loads(archive.read("case.json"))
        assert archive.read(case["searches"][0]["probe"]) == cast.sketches[0]
    assert [lead["state"] for lead in case["leads"]] == ["agreed"]
    assert any("other booking 1" in event["what"] for event in case["events"])
    audit_page(bob)
    for page in ann, bob:
        assert page.locator("main b, main img[src=x]").count() == 0
        kept = page.evaluate(
            "JSON.stringify([localStorage, sessionStorage, location, document.title])"
        )
        assert "Ruiz" not in kept


def test_eyes_are_placed_where_no_face_is_found(desk, server, tmp_path):
    crude = Image.new("L", (400, 500), "white")
    for x in 150, 250:
        ImageDraw.Draw(crude).rectangle((x - 3, 197, x + 3, 203), "black")
    crude.save(path := tmp_path / "crude.png")
    fill_in(page := desk("ann"), "crude", path)
    expect(page.locator(".remarks")).to_contain_text("No face found")
    audit_page(page)
    press(page, "Search")
    expect(page.locator(".go .error")).to_contain_text("No face found")
    box = page.locator(".points").bounding_box()
    for x in 150, 250:
        page.mouse.click(box["x"] + box["width"] * x / 400, box["y"] + box["height"] * 0.4)
    expect(page.locator(".remarks")).to_contain_text("as on an average face")
    press(page, "Search")
    assert len(listed(page)) == 23
    expect(page.locator(".about")).to_contain_text("Placed by hand")
    eyes = last_search(server, "crude")["settings"]["eye_positions"].split(",")
    assert list(map(float, eyes)) == pytest.approx([150, 200, 250, 200], abs=1.5)


def test_what_is_chosen_on_the_page_is_what_is_searched(desk, server, cast, sketches):
    fill_in(page := desk("ann"), "chosen", sketches[2])
    aligned = page.get_by_alt_text("The aligned face").get_attribute("src")
    box, point = page.locator(".points").bounding_box(), page.locator(".point").first.bounding_box()
    page.locator(".point").first.hover()
    page.mouse.down()
    page.mouse.move(point["x"] + point["width"] / 2 - 6, point["y"] + point["height"] / 2)
    page.mouse.up()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_alt_text("The aligned face")).not_to_have_attribute("src", aligned)
    press(page, "Add another")
    page.evaluate(
        "clipboardData => document.dispatchEvent(new ClipboardEvent('paste', { clipboardData }))",
        transfer(page, sketches[4]),
    )
    page.get_by_role("checkbox", name="Mouth").uncheck()
    page.get_by_label("Sex").select_option("Male")
    page.get_by_label("north").check()
    page.get_by_label("Age from").fill("40")
    expect(page.get_by_text("An age needs the date of the offense")).to_be_visible()
    page.get_by_label("Date of the offense").fill("2020-06-01")
    expect(page.locator(".kept")).to_contain_text("4 people")
    press(page, "Search with 2 composites fused")
    assert sorted(listed(page)) == ["B0", "B2", "B6", "B8"]
    expect(page.locator(".probes img")).to_have_count(2)
    entry = last_search(server, "chosen")
    assert "mouth" not in entry["matchers"] and len(entry["settings"]["more"]) == 1
    found = server.client.preview(sketches[2])
    x, moved = (
        float(e.split(",")[0]) for e in (found.eye_positions, entry["settings"]["eye_positions"])
    )
    assert moved == pytest.approx(x - 7 * found.width / box["width"], abs=1)


def test_a_blind_look_by_keyboard(desk, server, sketches):
    fill_in(page := desk("ann"), "blind", sketches[5])
    page.get_by_label("Blind first look").check()
    press(page, "Search")
    shuffled = listed(page)
    expect(page.locator(".rank, .score")).to_have_count(0)
    page.reload()
    assert listed(page) == shuffled
    for key in "ArrowRight", "ArrowDown", "ArrowUp", "Enter":
        page.keyboard.press(key)
    expect(page.locator("figcaption").last).to_contain_text(shuffled[1])
    page.keyboard.press("ArrowRight")
    expect(page.locator("figcaption").last).to_contain_text(shuffled[2])
    expect(page.locator("main")).not_to_contain_text(re.compile("Rank|Score"))
    page.keyboard.press("Escape")
    assert listed(page) == shuffled
    page.keyboard.press("b")
    ranked = [each["record_id"] for each in last_search(server, "blind")["candidates"]]
    assert listed(page) == ranked != shuffled and sorted(ranked) == sorted(shuffled)
    page.keyboard.press("End")
    expect(page.locator(".card img").last).to_have_js_property("naturalWidth", 192)
    page.keyboard.press("/")
    page.keyboard.type("NUNEZ12")
    assert listed(page) == ["B12"]


def test_zoom_is_linked_and_the_wipe_moves(desk, sketches):
    fill_in(page := desk("ann"), "zoom", sketches[1])
    press(page, "Search")
    page.locator(".card").first.click()
    expect(page.get_by_alt_text("The candidate")).to_have_js_property("naturalWidth", 768)
    page.get_by_label("Zoom").fill("3")
    first, second = page.locator(".pane").all()
    first.evaluate("pane => pane.scrollTo(40, 90)")
    expect(second).to_have_js_property("scrollTop", 90)
    expect(second).to_have_js_property("scrollLeft", 40)
    page.get_by_label("Overlay").check()
    page.get_by_role("slider", name="Wipe").fill("20")
    expect(page.locator(".wiped")).to_have_css("clip-path", "inset(0px 80% 0px 0px)")
    audit_page(page)


def test_regions_are_scored_and_follow_a_placed_landmark(desk, sketches):
    fill_in(page := desk("ann"), "regions", sketches[1])
    press(page, "Search")
    page.locator(".card").first.click()
    page.get_by_role("radio", name="Regions").check()
    expect(page.get_by_role("table", name="Regions").get_by_role("button")).to_have_count(15)
    press(page, "Mouth")
    page.get_by_label("Place landmarks").check()
    row, outline = page.get_by_role("row", name="Mouth"), page.locator(".outline").last
    before, box = row.text_content(), outline.bounding_box()
    audit_page(page)
    page.get_by_role("button", name="Mouth left").last.focus()
    for _ in range(4):
        page.keyboard.press("Shift+ArrowDown")
    expect(row).not_to_have_text(before)
    assert outline.bounding_box()["y"] == pytest.approx(box["y"] + 20, abs=2)


def test_a_covered_face_is_searched_and_a_claim_verified(desk, server, cast, model, tmp_path):
    extractor, path = Extractor(model.read_bytes()), tmp_path / "photo.jpg"
    path.write_bytes(covered_photo(extractor, cast.photos[6], covers.sunglasses, 0))
    fill_in(page := desk("ann"), "covered", path)
    page.get_by_label("The image is a").select_option("Covered photo")
    parts = page.get_by_role("group", name="Covered parts")
    expect(parts.get_by_label("eyes")).to_be_checked()
    parts.get_by_label("nose").check()
    audit_page(page)
    press(page, "Search")
    assert listed(page)[0] == "B6"
    assert last_search(server, "covered")["covered"] == ["eyes", "nose"]

    go(page, "Verify")
    path.write_bytes(another_photo(cast.photos[6]))
    page.get_by_label("The state id").fill("P6")
    page.locator("input[type=file]").set_input_files(path)
    press(page, "Verify")
    expect(page.get_by_role("heading", name="Consistent")).to_be_visible()
    page.get_by_label("The state id").fill("P7")
    press(page, "Verify")
    expect(page.get_by_role("heading", name="Needs review")).to_be_visible()
    audit_page(page)


def test_a_past_search_reopens_as_it_was(desk, server, cast, gallery):
    with server.add_user("cy", "examiner", "north") as client:
        shown = client.search(cast.sketches[7], case="past", offense="Fraud", top=3).candidates
    photo = cast.photos[gallery[record := shown[0].record]]
    list(server.client.enroll([(replace(record, name="Corrected"), photo)]))
    page = desk("aud")  # which opens on the cases
    page.get_by_label("Case number").fill("PAST")
    press(page, "Open")
    page.get_by_role("table", name="Searches").get_by_role("link").click()
    assert listed(page) == [each.record.record_id for each in shown]
    expect(page.locator(".card").first).to_contain_text(
        re.compile(f"{record.name}.*corrected since")
    )
    expect(page.locator(".probes img")).to_have_count(1)

    go(page, "Audit")
    page.get_by_role("textbox", name="User").fill("CY")
    page.get_by_label("Event").select_option("search")
    press(page, "Filter")
    expect(page.locator("tbody tr")).to_have_text([re.compile("north past.*Fraud")])
    press(page, "Verify the chain")
    expect(page.get_by_text("The chain is whole")).to_be_visible()
    audit_page(page)


@pytest.mark.long
def test_it_locks_when_idle_though_a_page_refreshes_itself(desk):
    page = desk("clerk", "--lock-after", 0.04)
    go(page, "Health")
    for step in range(8):
        page.mouse.move(step, step)
        page.wait_for_timeout(500)
    expect(page.get_by_text("Ready")).to_be_visible()
    expect(page.get_by_role("heading", name="The workbench is locked")).to_be_visible()
    audit_page(page)
    spent, new = page.workbench.links
    assert page.goto(spent).status == 403
    page.goto(new)
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Enroll", "Verify", "Health"]
    )
    press(page, "Lock")
    expect(page.get_by_role("heading", name="The workbench is locked")).to_be_visible()
    assert page.reload().status == 403


def test_a_dropped_folder_is_enrolled_and_its_rejects_can_be_mended(desk, server, cast, tmp_path):
    (folder := tmp_path / "export/photos").mkdir(parents=True)
    (folder / "a.jpg").write_bytes(cast.photos[1])
    (folder / "b.jpg").write_bytes(b"no image")
    rows = "record_id;image;Geboren", "N1;photos/a.jpg;03/04/1990", "<b>N2;photos/b.jpg;"
    (folder.parent / "list.csv").write_text("\n".join(rows))
    page = desk("clerk")
    page.locator("input[webkitdirectory]").set_input_files(folder.parent)
    expect(page.get_by_text("Not used: Geboren")).to_be_visible()
    page.get_by_label("Column names").fill("dob=Geboren")
    page.get_by_label("Column names").blur()
    expect(page.get_by_text("choose the order of dates")).to_be_visible()
    page.get_by_label("Order of dates").select_option("Day first")
    expect(page.get_by_role("table")).to_contain_text("1990-04-03")
    audit_page(page)
    press(page, "Enroll 2 rows")
    expect(page.get_by_text("1 enrolled, 0 updated, 0 unchanged, 1 refused")).to_be_visible()
    expect(page.get_by_role("table", name="Refused")).to_contain_text("<b>N2")
    audit_page(page)
    (rejects := folder.with_name("rejects.csv")).write_bytes(saved(page, "Save the rejects"))
    shutil.copy(folder / "a.jpg", folder / "b.jpg")
    assert "1 enrolled" in server.run("enroll", rejects, user="clerk").stdout


def test_a_witness_builds_a_composite_which_is_saved_and_searched(server, desk):
    def step(work):
        with page.expect_response("**/Evolve*") as answer:
            work()
        expect(page.locator("[aria-busy]")).to_have_count(0)
        return answer.value.json()[0]

    def pick(number):
        return step(lambda: press(page, f"Face {number}"))

    page, calls = desk("ann"), []
    go(page, "Composite")
    audit_page(page)
    page.on("request", lambda request: calls.extend(re.findall(r"call/([\w/]+)", request.url)))
    press(page, "Begin")
    step(lambda: press(page, "Shoulder length"))
    step(lambda: press(page, "Goatee"))
    audit_page(page)
    step(lambda: press(page, "Go on to the faces"))
    first = pick(3)
    assert pick(16)["faces"] != first["faces"]
    assert step(lambda: press(page, "Undo"))["faces"] == first["faces"]
    step(page.get_by_label("Nose").check)
    step(lambda: page.get_by_label("Weight").fill("4"))
    last = pick(7)
    audit_page(page)

    page.evaluate("location.hash = '#/cases'")
    page.reload()
    expect(page.get_by_alt_text("The composite so far")).to_have_attribute("src", last["composite"])
    expect(page.get_by_label("Nose")).to_be_checked()
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(1)
    assert set(calls) == {"Composites/Evolve", "Governance/GetCaller"}

    press(page, "Finish")
    page.get_by_label("Case number").fill("built")
    page.get_by_label("Offense").fill("Robbery")
    press(page, "Save in the case")
    expect(page.get_by_role("heading", name="Saved in case built")).to_be_visible()
    audit_page(page)
    press(page, "Search with it")
    page.locator(".points").wait_for()
    press(page, "Search")
    expect(page.locator(".card").nth(22)).to_be_attached()
    [entry] = server.client.audit.entries("composite", case="built")
    assert entry["probe_sha256"] == last_search(server, "built")["probe_sha256"]
    actions = " ".join(each["action"] for each in entry["sitting"]["steps"])
    assert actions == "hair beard pick pick undo lock adjust pick"
    page.get_by_role("link", name="built").click()
    expect(page.get_by_alt_text("A composite")).to_be_visible()


@pytest.mark.long
def test_a_partial_result_is_marked_everywhere(desk, server, sketches):
    """Last, since it destroys a shard."""
    shutil.rmtree(server.folder / "shards" / server.client.status().copies[0].store)
    assert eventually(lambda: "is missing" in str(server.client.status().problems), 60)
    fill_in(page := desk("ann"), "partial", sketches[0])
    expect(page.locator(".kept")).to_contain_text("Part of the gallery cannot be reached")
    page.get_by_label("Accept a partial result").check()
    press(page, "Search")
    expect(page.locator(".results .partial")).to_contain_text("PARTIAL RESULT")
    audit_page(page)
    page.locator(".card").first.click()
    expect(page.locator(".compare .partial")).to_contain_text("2 of 3 shards")
    go(page, "Health")
    expect(page.locator("main")).to_contain_text(re.compile("Not ready.*restore a backup"))
    audit_page(page)
