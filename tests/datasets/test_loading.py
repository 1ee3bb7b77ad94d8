"""Downloads are tested against a server on loopback that holds tables of the published shapes."""

import gzip
import hashlib
import json
import socket
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread
from types import SimpleNamespace
from urllib.parse import urlparse
from urllib.request import ProxyHandler, build_opener
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from ocq.datasets import catalogue, load
from ocq.datasets.published import PUBLISHED


def made_up(features, class_sizes, label="label"):
    labels = np.repeat(list(class_sizes), list(class_sizes.values()))
    values = np.random.default_rng(0).integers(100, size=(len(labels), features))
    return pd.DataFrame(values).add_prefix("x").assign(**{label: labels})


@pytest.fixture
def send_to(monkeypatch):
    """Point a data set's source, and every OpenML request, at a loopback port."""
    monkeypatch.delenv("OCQ_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def send(port, name, **changes):
        root, facts = f"http://127.0.0.1:{port}", PUBLISHED[name]
        direct = build_opener(ProxyHandler({}))
        monkeypatch.setattr(
            "sklearn.datasets._openml.urlopen",
            lambda request: direct.open(root + urlparse(request.full_url).path),
        )
        if hasattr(facts.source, "file_name"):
            source = replace(facts.source, url=f"{root}/{facts.source.file_name}", **changes)
            monkeypatch.setitem(PUBLISHED, name, replace(facts, source=source))

    return send


@pytest.fixture
def site(tmp_path, send_to):
    folder, requests = tmp_path / "site", []
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def end_headers(self):
            if (folder / self.path[1:]).with_suffix(".compressed").exists():
                self.send_header("Content-Encoding", "gzip")
            super().end_headers()

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(
            folder=folder, requests=requests, serve=partial(send_to, server.server_port)
        )
        server.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def write_pulsars(folder, pulsars=1639, features=8):
    table = made_up(features, {0: 16259, 1: pulsars})
    with ZipFile(folder / "htru2.zip", "w") as archive:
        archive.writestr("HTRU_2.csv", table.to_csv(header=False, index=False))
    return table


@pytest.mark.parametrize("name", [name for name in PUBLISHED if name != "wbcd"])
def test_reads_each_data_set_from_the_users_folder(name, real_table):
    expected = real_table(name)
    table = load(name)
    pd.testing.assert_frame_equal(table, expected)
    assert (table["label"] == table.attrs["positive"]).any()
    assert table.attrs["credit"] == catalogue().loc[name, "credit"]
    assert len(table) == catalogue().loc[name, "rows"]


def test_bundled_data_needs_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("OCQ_DATA", str(tmp_path))
    assert load("wbcd")["label"].value_counts().to_dict() == {"benign": 357, "malignant": 212}


def test_downloads_an_archive_once(site, tmp_path):
    served = write_pulsars(site.folder)
    site.serve("htru2")
    for _ in range(2):
        np.testing.assert_array_equal(load("htru2", cache=tmp_path / "cache"), served)
    assert site.requests == ["/htru2.zip"]


def test_keeps_the_two_largest_frog_families(site, tmp_path):
    families = {"Bufonidae": 68, "Hylidae": 2165, "Leptodactylidae": 4420}
    frogs = made_up(22, families, "Family").assign(Genus="g", Species="s")
    frogs["RecordID"] = frogs.index // 100
    with ZipFile(site.folder / "anuran+calls+mfccs.zip", "w") as archive:
        archive.writestr("Frogs_MFCCs.csv", frogs.to_csv(index=False))
    site.serve("anuran_calls")
    np.testing.assert_array_equal(load("anuran_calls", cache=tmp_path), frogs.iloc[68:, :23])
    origins = load("anuran_calls", origin=True, cache=tmp_path)[["recording", "species"]]
    np.testing.assert_array_equal(origins, frogs[["RecordID", "Species"]][68:])
    assert len(site.requests) == 1


def test_a_cache_from_before_origins_opens_and_gains_them(site, tmp_path):
    letters = made_up(63, {"g": 2010, "q": 2000})
    stored = tmp_path / "handwritten_qg.csv.gz"
    letters.to_csv(stored, index=False, compression={"method": "gzip", "compresslevel": 1})
    before, served = stored.read_bytes(), site.folder / "qg.csv"
    source = letters.rename(columns={"label": "letter"}).assign(author=["z", "a"] * 2005)
    site.serve("handwritten_qg", sha256=None)
    pd.testing.assert_frame_equal(load("handwritten_qg", cache=tmp_path), letters)
    assert site.requests == []

    source[::-1].to_csv(served, index=False)
    with pytest.raises(ValueError, match="not those of the table in the cache"):
        load("handwritten_qg", origin=True, cache=tmp_path)
    source.to_csv(served, index=False)
    table = load("handwritten_qg", origin=True, cache=tmp_path)
    pd.testing.assert_frame_equal(table, letters.assign(writer=[1, 2] * 2005))
    assert stored.read_bytes() == before


@pytest.mark.parametrize("name", ["arabic_digit", "anuran_calls", "handwritten_qg", "pendigits"])
def test_reads_origins_from_the_users_folder(name, real_table):
    origins, table = real_table(f"origin/{name}"), load(name, origin=True)
    pd.testing.assert_frame_equal(table, real_table(name).join(origins))
    assert table.attrs["origin"] == origins.columns.tolist()


def test_origins_that_are_missing_or_out_of_step_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("OCQ_DATA", str(tmp_path))
    with pytest.raises(ValueError, match="These do: arabic_digit"):
        load("wbcd", origin=True)
    made_up(16, PUBLISHED["pendigits"].class_sizes).to_csv(tmp_path / "digits.csv", index=False)
    packed = gzip.compress((tmp_path / "digits.csv").read_bytes(), compresslevel=1)
    (tmp_path / "pendigits.csv.gz").write_bytes(packed)
    with pytest.raises(FileNotFoundError, match="'panel'"):
        load("pendigits", origin=True)
    (tmp_path / "origin").mkdir()
    pd.DataFrame({"panel": [1, 2]}).to_csv(tmp_path / "origin/pendigits.csv.gz", index=False)
    with pytest.raises(ValueError, match="2 rows, not 10,992"):
        load("pendigits", origin=True)


def test_checks_the_hash_and_names_the_classes(site, tmp_path):
    path = site.folder / "winequality.csv"
    made_up(11, {1: 1599, 2: 4898}, "type").assign(quality="higher").to_csv(path, index=False)
    site.serve("wine_quality")
    with pytest.raises(ValueError, match=r"SHA256.*Try again") as caught:
        load("wine_quality", cache=tmp_path)
    assert "delete" not in str(caught.value).lower()
    site.serve("wine_quality", sha256=hashlib.sha256(path.read_bytes()).hexdigest())
    wines = load("wine_quality", cache=tmp_path)
    assert wines["label"].iloc[[0, -1]].tolist() == ["red", "white"]
    assert "quality" not in wines


def write_openml(site, name):
    """Lay out OpenML's pages for a made-up table, and return the table and its file."""
    facts = PUBLISHED[name]
    number, table = facts.source.data_id, made_up(facts.features, facts.class_sizes, "class")
    kinds = dict.fromkeys(table, "numeric") | {"class": f"{{{','.join(facts.class_sizes)}}}"}
    arff = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    arff = f"@relation made_up\n{arff}@data\n" + table.to_csv(header=False, index=False)
    features = [
        {
            "index": str(index),
            "name": name,
            "data_type": "nominal" if name == "class" else "numeric",
            "is_target": str(name == "class").lower(),
            "is_ignore": "false",
            "is_row_identifier": "false",
            "number_of_missing_values": "0",
        }
        for index, name in enumerate(table)
    ]
    description = {
        "status": "active",
        "format": "ARFF",
        "file_id": str(number),
        "url": f"http://127.0.0.1/data/v1/download/{number}",
        "md5_checksum": hashlib.md5(arff.encode()).hexdigest(),
    }
    pages = {
        f"api/v1/json/data/{number}": json.dumps({"data_set_description": description}),
        f"api/v1/json/data/features/{number}": json.dumps({"data_features": {"feature": features}}),
        f"api/v1/json/data/qualities/{number}": "{}",
        f"data/v1/download/{number}": arff,
    }
    for address, text in pages.items():
        (site.folder / address).parent.mkdir(parents=True, exist_ok=True)
        (site.folder / address).write_bytes(text.encode())
    site.serve(name)
    return table.rename(columns={"class": "label"}), site.folder / f"data/v1/download/{number}"


def test_downloads_from_openml_once(site, tmp_path):
    table, _ = write_openml(site, "heart")
    for _ in range(2):
        pd.testing.assert_frame_equal(load("heart", cache=tmp_path / "cache"), table)
    assert len(site.requests) == len(set(site.requests)) == 4


def test_downloads_whole_number_classes_and_knows_the_panels(site, tmp_path):
    table, _ = write_openml(site, "pendigits")
    expected = table.astype(int).assign(panel=[1] * 7494 + [2] * 3498)
    pd.testing.assert_frame_equal(load("pendigits", origin=True, cache=tmp_path), expected)


@pytest.mark.filterwarnings("ignore:Invalid cache", "ignore:A network error")
@pytest.mark.parametrize("fault", ["cut short", "garbled", "changed", "gone"])
def test_a_failed_download_leaves_nothing_and_can_be_tried_again(
    site, tmp_path, monkeypatch, fault
):
    monkeypatch.setattr("time.sleep", lambda _: None)
    table, file = write_openml(site, "heart")
    file.with_suffix(".compressed").touch()
    whole, cache = gzip.compress(file.read_bytes()), tmp_path / "cache"
    file.unlink()
    if fault != "gone":
        garbled = whole[:10] + b"\xff" * 99
        sent = {"cut short": whole[:500], "garbled": garbled, "changed": gzip.compress(b"other")}
        file.write_bytes(sent[fault])
    with pytest.raises(ConnectionError if fault == "gone" else ValueError, match="Try again later"):
        load("heart", cache=cache)
    assert list(cache.iterdir()) == []
    file.write_bytes(whole)
    pd.testing.assert_frame_equal(load("heart", cache=cache), table)


@pytest.mark.filterwarnings("ignore:Invalid cache", "ignore:A network error")
@pytest.mark.parametrize("name", ["htru2", "sonar"])
def test_gives_up_on_a_silent_server(send_to, tmp_path, monkeypatch, name):
    monkeypatch.setattr("time.sleep", lambda _: None)
    monkeypatch.setattr("ocq.datasets.sources._PATIENCE", 0.02)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        send_to(silent.getsockname()[1], name)
        with pytest.raises(ConnectionError, match="timed out"):
            load(name, cache=tmp_path)
    assert socket.getdefaulttimeout() is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pulsars": 1600}, "class 1 has 1,600 rows, not 1,639"),
        ({"features": 9}, "not the htru2 data"),
    ],
)
def test_refuses_a_download_of_the_wrong_shape(site, tmp_path, change, message):
    write_pulsars(site.folder, **change)
    site.serve("htru2")
    with pytest.raises(ValueError, match=message):
        load("htru2", cache=tmp_path)
    assert not (tmp_path / "htru2.csv.gz").exists()


def test_refuses_a_web_page_in_place_of_an_archive(site, tmp_path):
    (site.folder / "htru2.zip").write_text("<html>Sign in to use this network</html>")
    site.serve("htru2")
    with pytest.raises(ValueError, match="is not the htru2 data"):
        load("htru2", cache=tmp_path)
    assert not (tmp_path / "htru2.zip").exists()


def test_a_bad_file_saved_by_hand_is_named_and_kept(site, tmp_path):
    site.serve("htru2")
    (tmp_path / "htru2.zip").write_text("half an archive")
    with pytest.raises(ValueError, match=r"htru2\.zip does not hold.*Replace or delete"):
        load("htru2", cache=tmp_path)
    assert (tmp_path / "htru2.zip").exists()


@pytest.mark.parametrize(
    ("name", "file"),
    [("wine_quality", "winequality.csv"), ("htru2", "htru2.zip"), ("sonar", "sonar.csv.gz")],
)
def test_a_damaged_file_is_called_so_without_a_network(name, file, send_to, closed_port, tmp_path):
    send_to(closed_port, name)
    (tmp_path / file).write_text("cut sh")
    with pytest.raises(ValueError, match=f"{file} .* damaged"):
        load(name, cache=tmp_path)
    assert (tmp_path / file).read_text() == "cut sh"


def test_offline_advice_for_a_file_works(send_to, closed_port, tmp_path):
    send_to(closed_port, "htru2")
    with pytest.raises(ConnectionError) as caught:
        load("htru2", cache=tmp_path)
    assert f"/htru2.zip and save it as {tmp_path / 'htru2.zip'}" in str(caught.value)
    write_pulsars(tmp_path)
    assert len(load("htru2", cache=tmp_path)) == 17_898


@pytest.mark.filterwarnings("ignore:A network error")
def test_offline_advice_for_openml_works(send_to, closed_port, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    send_to(closed_port, "sonar")
    with pytest.raises(ConnectionError, match=r"openml\.org/d/40") as caught:
        load("sonar", cache=tmp_path)
    assert str(tmp_path / "sonar.csv.gz") in str(caught.value)
    made_up(60, {"Mine": 111, "Rock": 97}).to_csv(tmp_path / "sonar.csv.gz", index=False)
    assert len(load("sonar", cache=tmp_path)) == 208


def test_users_folder_is_checked_and_never_topped_up(site, tmp_path, monkeypatch):
    site.serve("htru2")
    monkeypatch.setenv("OCQ_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="OCQ_DATA is set"):
        load("htru2")
    made_up(7, {0: 5}).to_csv(tmp_path / "htru2.csv.gz", index=False)
    with pytest.raises(ValueError, match="7 features, not 8"):
        load("htru2")
    assert site.requests == []


def test_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="'pendigits'"):
        load("insects")
