"""What the manual names exists: pages, headings, files, settings, counters and options."""

import fnmatch
import re

from harness import ROOT, heddle

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS = ("bench", "examples", "gpus", "include", "python", "scripts", "src", "tests")


def found(pattern):
    return [(page, match) for page in PAGES for match in re.findall(pattern, page.read_text(), re.MULTILINE)]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_relative_links_lead_somewhere():
    links = found(r"\]\((?!https?:)([^)]+)\)")
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def test_every_page_is_linked_from_another():
    linked = {(page.parent / link).resolve() for page, link in found(r"\]\(([\w/-]+\.md)")}
    assert set(PAGES[1:]) - linked == set()


def test_the_source_files_that_are_named_exist():
    paths = [f"/{path.relative_to(ROOT)}" for folder in FOLDERS for path in (ROOT / folder).rglob("*")]
    names = found(rf"`((?:{'|'.join(FOLDERS)})/[\w./*-]*[\w*]|[\w./*-]*\w\.(?:c|h|def|inc))/?`")
    assert [(page.name, name) for page, name in names if not fnmatch.filter(paths, f"*/{name}")] == []


def test_the_settings_and_counters_that_are_named_exist():
    known = set(re.findall(r"# (\w+\.\w+):", heddle("config").stdout))
    known |= {line.split()[0] for line in heddle("counters").stdout.splitlines()}
    sections = "|".join({name.partition(".")[0] for name in known})
    names = found(rf"(?:`|--set )((?:{sections})\.[a-z_0-9]{(2,)})[` =]")
    known |= {"dispatch.placement", "l1.replacement", "l2.replacement"}  # listed only with a plug-in
    assert {name for _, name in names} - known - {"gpu.ini"} == set()


def test_the_options_of_the_commands_that_are_shown_exist():
    commands = found(r"heddle (run|config|report|occupancy|disasm|sweep|inject|calibrate)\b([^`|\n#]*)")
    helps = {name: heddle(name, "--help").stdout for name in {name for _, (name, _) in commands}}
    for page, (name, words) in commands:
        before_the_program = re.split(r" (?:\./|python |heddle |-- )", words)[0]
        for option in re.findall(r" (--[a-z][\w-]*)", before_the_program):
            assert re.search(rf"{option}(?![\w-])", helps[name]), page
