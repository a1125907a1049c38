"""Named sets: downloading from a local server, and the real files where `NTKG_DATA` is set."""

import hashlib
import json
import os
import threading
import time
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from ntkg.app.load import load
from ntkg.benchmarks import downloads
from ntkg.benchmarks.registry import SOURCES
from ntkg.data.dataset import checksum
from ntkg.errors import InputError

FILES = {
    "entity2id.txt": "Police_(Kenya)\t0\r\nGhana\t1\r\n",
    "relation2id.txt": "Make_a_visit\t0\r\n",
    "train.txt": "0\t0\t1\t1\n",
    "valid": "1\t0\t0\t2\n",
    "test.txt": "0\t0\t1\t32\n",
    "stat.txt": "2\t1\n",
}
real_data = pytest.mark.skipif(not os.environ.get("NTKG_DATA"), reason="NTKG_DATA is not set")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serve a tiny archive on loopback in the place of ICEWS14, with an empty cache."""
    archive = tmp_path / "served" / "set.zip"
    requests = []
    faults = []  # what the server does to the next requests
    archive.parent.mkdir()
    with zipfile.ZipFile(archive, "w") as opened:
        for name, text in FILES.items():
            opened.writestr(f"ICEWS14/{name}", text)

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            requests.append(self.path)
            if faults:
                faults.pop()(self)
            else:
                super().do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=archive.parent)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{http.server_port}/set.zip"
        urls = {url: hashlib.sha256(archive.read_bytes()).hexdigest()}
        monkeypatch.setitem(SOURCES, "icews14", replace(SOURCES["icews14"], urls=urls))
        monkeypatch.setenv("NTKG_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("NTKG_DATA", raising=False)
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
        cache = tmp_path / "cache"
        yield SimpleNamespace(archive=archive, requests=requests, cache=cache, faults=faults)
        http.shutdown()


def test_a_set_is_downloaded_once(server):
    data = load("icews14")
    assert str(data.facts.named(2)) == "2014-02-01  Police (Kenya) | Make a visit | Ghana"
    assert checksum(load("icews14")) == checksum(data)
    assert server.requests == ["/set.zip"]
    assert set(os.listdir(server.cache / "icews14")) == set(SOURCES["icews14"].files)


def test_a_wrong_checksum_keeps_nothing(server):
    whole = server.archive.read_bytes()
    server.archive.write_bytes(whole[:-9])
    with pytest.raises(InputError, match="wrong checksum"):
        load("icews14")
    assert os.listdir(server.cache / "icews14") == []
    server.archive.write_bytes(whole)
    assert len(load("icews14").facts) == 3


def test_a_git_blob_id_is_checked(server, monkeypatch):
    whole = server.archive.read_bytes()
    urls = dict.fromkeys(SOURCES["icews14"].urls, downloads.blob_id(whole))
    monkeypatch.setitem(SOURCES, "icews14", replace(SOURCES["icews14"], urls=urls))
    server.archive.write_bytes(whole + b" ")
    with pytest.raises(InputError, match="wrong checksum"):
        load("icews14")
    assert os.listdir(server.cache / "icews14") == []
    server.archive.write_bytes(whole)
    assert len(load("icews14").facts) == 3


def test_an_error_and_a_silence_are_tried_again(server, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT", 0.5)
    server.faults += [lambda handler: handler.send_error(503), lambda _: time.sleep(1)]
    assert len(load("icews14").facts) == 3
    assert len(server.requests) == 3


@pytest.mark.parametrize("terminal", [True, False])
def test_only_a_terminal_gets_a_bar(server, monkeypatch, capsys, terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    load("icews14")
    assert ("\rset.zip" in capsys.readouterr().err) == terminal


def test_a_failed_download_names_the_way_round(server):
    server.archive.unlink()
    with pytest.raises(InputError, match=r"(?s)HTTP 404.*NTKG_DATA/icews14"):
        load("icews14")


def test_the_local_folder_is_read_and_never_written(server, tmp_path, monkeypatch):
    local = tmp_path / "local"
    local.mkdir()
    monkeypatch.setenv("NTKG_DATA", str(local))
    load("icews14")
    assert os.listdir(local) == []
    (server.cache / "icews14").rename(local / "icews14")
    assert len(load("icews14").facts) == 3
    assert server.requests == ["/set.zip"]


def test_a_name_means_the_named_set_even_beside_such_a_file(server, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    Path("icews14").write_text("subject,predicate,object,time\na,p,b,1\n")
    assert load("icews14").preset == "icews14"
    assert "./icews14" in caplog.text
    assert load("./icews14").preset is None
    assert len(load(Path("icews14")).facts) == 1


def test_core_roles_can_be_named(tmp_path, monkeypatch):
    monkeypatch.setenv("NTKG_DATA", str(tmp_path))
    (tmp_path / "nice").mkdir()
    for step, file in enumerate(SOURCES["nice"].files):
        record = {"R": "Consult", "N": 3, "time": step, "by": "a", "with": "b", "place": "c"}
        (tmp_path / "nice" / file).write_text(json.dumps(record))
    with pytest.raises(InputError, match="by, with, place.*--core-roles"):
        load("nice")
    data = load("nice", core_roles=["by", "with"])
    assert (str(data.facts.named(0)), data.preset) == ("0  a | Consult | b  [place: c]", "nice")


@real_data
@pytest.mark.parametrize(
    ("name", "splits", "entities", "predicates", "first", "last", "preset"),
    [
        ("icews14", (74845, 8514, 7371), 7128, 230, "2014-01-01", "2014-12-31", "icews14"),
        ("icews18", (373018, 45995, 49545), 23033, 256, "2018-01-01", "2018-10-31", "icews18"),
        (
            "icews05-15",
            (368868, 46302, 46159),
            10488,
            251,
            "2005-01-01",
            "2015-12-31",
            "icews05-15",
        ),
        ("yago", (161540, 19523, 20026), 10623, 10, 0, 188, "yago"),
        ("wiki", (539286, 67538, 63110), 12554, 24, 0, 231, "wiki"),
        ("findkg", (119549, 11444, 13069), 13645, 15, 0, 125, "findkg"),
        ("nwiki-late", (12172, 2198, 15591), 7514, 21, 191, 204, "nwiki"),
    ],
)
def test_real_sets(name, splits, entities, predicates, first, last, preset):
    data = load(name)
    info, names = data.info(), data.facts.names.entities
    assert tuple(info["splits"].values()) == splits
    assert (info["entities"], info["predicates"]) == (entities, predicates)
    assert (info["first"], info["last"], data.preset) == (first, last, preset)
    assert names.is_monotonic_increasing
    assert not names.str.contains(r'_|""|^<|\\u').any()


@real_data
@pytest.mark.parametrize("name", ["icews14", "icews18", "icews05-15"])
def test_the_lift_loses_and_adds_nothing(name):
    plain, data = load(name).facts, load(f"{name}-n")
    facts, entities = data.facts, data.facts.names.entities
    assert (len(facts.names.predicates), data.preset) == (20, name)
    assert entities.is_monotonic_increasing
    assert len(entities) == len(plain.names.entities) + len(plain.names.predicates)
    actor = plain.names.entities.get_indexer(entities)
    kind = plain.names.predicates.get_indexer(entities)[facts.pair_sets[facts.pair_set, 0, 1]]
    lowered = np.stack([actor[facts.object], kind, actor[facts.subject], facts.time])
    original = np.stack([plain.object, plain.predicate, plain.subject, plain.time])
    assert np.array_equal(lowered[:, np.lexsort(lowered)], original)


@real_data
def test_raw_icews_export():
    data = load(
        Path(os.environ["NTKG_DATA"]) / "icews-raw" / "events.2018.sample.tab",
        columns={
            "subject": "Source Name",
            "predicate": "Event Text",
            "object": "Target Name",
            "time": "Event Date",
        },
        roles=["Country", "City"],
        missing="NA",
    )
    assert (len(data.facts), data.info()["roles"]) == (3705, ["City", "Country"])
    assert "NA" not in data.facts.names.entities
    assert len(data.split("test")) == 0
