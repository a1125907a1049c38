"""The report, as text and as a browser lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import ntkg
from ntkg.app.cli import main
from ntkg.data.demo import demo_world
from ntkg.data.example import running_example

NAME = "<script>document.body.remove()</script>" + "W" * 60
PARTS = ["watch-list", "new", "rising", "surprises", "last-list"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    names = {"Odesa": NAME, "Ship to": "<b>Ship</b> to", "coffee": "<img src=x>"}
    model = folder / "ports.ntkg"
    table = demo_world().data.facts.to_frame().replace(names)
    ntkg.fit(table, "recurrency", out=model, progress=False)
    assert main(["report", str(model), "--within=3D", f"--out={folder / 'report.html'}"]) == 0
    return (folder / "report.html").read_text(encoding="utf-8")


def test_names_stay_text_and_nothing_is_fetched(report):
    assert html.escape(NAME) in report and "&lt;img src=x&gt;" in report
    assert not re.search(r"<(script|img|link|iframe)|<b>Ship|url\(|https?:", report)
    assert re.findall('<section id="(.*?)"', report) == PARTS


def test_a_report_of_one_subject_on_a_table_shorter_than_its_window(tmp_path):
    model = ntkg.fit(running_example().to_frame(), "recurrency", progress=False)
    ntkg.report(model, tmp_path / "kenya.html", "30D", subject="Kenya")
    page = (tmp_path / "kenya.html").read_text(encoding="utf-8")
    assert set(re.findall('<b class="subject">(.*?)</b>', page)) == {"Kenya"}
    assert "too short to look back" in page


# The report forbids scripts, so a page around it frames it at some width and says what it sees.
FRAME = """<!doctype html><meta charset="utf-8"><iframe width="%d" srcdoc="%s"></iframe>
<script>onload = () => {
  const page = frames[0].document;
  const visible = (node, what) => [...node.querySelectorAll(what)].filter(n => n.offsetHeight);
  document.title = JSON.stringify({
    entries: visible(page, "section").map(part => [part.id, visible(part, ".entry").length]),
    subjects: visible(page, "#watch-list .subject").map(node => node.innerText),
    explained: visible(page, "#watch-list .why").length,
    judged: visible(page, "#last-list .hit, #last-list .miss").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
}</script>"""
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
--disable-background-networking --disable-component-update --dump-dom"""


@pytest.mark.slow
@pytest.mark.parametrize("width", [1200, 360])
def test_a_browser_finds_its_parts(report, tmp_path, width):
    chromium = shutil.which("chromium")
    assert chromium, "This test needs chromium on the PATH."
    page = tmp_path / "frame.html"
    page.write_text(FRAME % (width, html.escape(report)), encoding="utf-8")
    flags = [*FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # it won't start as root otherwise
    dom = subprocess.check_output([chromium, *flags, page.as_uri()], text=True, timeout=120)
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))

    assert dict(seen["entries"]) == dict(zip(PARTS, [20, 8, 8, 8, 20], strict=True))
    assert NAME in seen["subjects"]
    assert seen["explained"] == seen["judged"] == 20
    assert seen["overflow"] == 0
