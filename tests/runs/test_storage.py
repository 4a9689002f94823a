import errno
import json
import math
import os
import shutil
import zipfile
from itertools import count

import numpy as np
import pytest

import crpgram
from crpgram.corpus.reading import read
from crpgram.errors import CrpgramWarning, InputError
from crpgram.runs import manifest
from crpgram.runs import storage as runs
from crpgram.runs.storage import Folder, Header, encode
from tests.forging import integers

OLD = Header("old", {"noise": {"limit": math.inf}, "ranks": [1, 2]}, 7, read([("dax", "R")]))
NEW = Header("new", {}, 8, read(["(S (N x))"]))


def read_run(folder):
    opened = Folder.open(folder)
    return opened.header, opened.checkpoint


@pytest.fixture
def run(tmp_path):
    Folder.create(tmp_path / "run", OLD, "first", overwrite=False)
    return tmp_path / "run"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def update(folder, checkpoint):
    with folder.writing():
        folder.update(checkpoint, encode(checkpoint))


def test_a_run_is_strict_json_and_npz(run):
    assert read_run(run) == (OLD, "first")
    assert json.loads((run / "run.json").read_text(), parse_constant=pytest.fail)["format"] == 3
    assert sorted(file.suffix for file in run.iterdir()) == [".json", ".npz", ".npz"]
    for file in run.glob("*.npz"):
        with zipfile.ZipFile(file) as archive, np.load(file) as arrays:
            assert archive.testzip() is None and len(arrays["structure"])


def test_settings_may_be_numpy_numbers_or_paths(tmp_path):
    settings = {"size": np.int64(3), "file": tmp_path, "weights": np.array([0.5, math.inf])}
    Folder.create(tmp_path, Header("m", settings, 0, OLD.corpus), None, overwrite=False)
    expected = {"size": 3, "file": str(tmp_path), "weights": [0.5, math.inf]}
    assert read_run(tmp_path)[0].settings == expected


@pytest.mark.parametrize("pattern", ["run.json", "corpus-*", "checkpoint-*"])
def test_damage_to_any_file_is_found(pattern, run, rng):
    (file,) = run.glob(pattern)
    whole = file.read_bytes()
    damaged = [b"", whole[: len(whole) // 2], whole[:-2], whole + b"0", b"[]", b"{}"]
    for place in rng.choice(len(whole), 150):
        damaged.append(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
    for content in damaged:
        file.write_bytes(content)
        with pytest.raises(InputError, match=f"damaged: {file.name}"):
            read_run(run)
    file.unlink()
    with pytest.raises(InputError, match=f"damaged: {file.name} is missing"):
        read_run(run)
    with pytest.raises(InputError, match="already saved here"):
        Folder.create(run, NEW, "new", overwrite=False)
    Folder.create(run, NEW, "new", overwrite=True)
    assert read_run(run) == (NEW, "new")


def test_another_runs_checkpoint_is_damage(run, tmp_path):
    Folder.create(tmp_path / "other", NEW, "first", overwrite=False)
    shutil.copy(*(tmp_path / "other").glob("checkpoint-*"), *run.glob("checkpoint-*"))
    with pytest.raises(InputError, match="damaged"):
        read_run(run)


def test_line_ends_are_no_damage(run):
    (run / "run.json").write_bytes((run / "run.json").read_bytes().replace(b"\n", b"\r\n"))
    assert read_run(run) == (OLD, "first")


def test_a_newer_format_is_refused(run):
    (run / "run.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match=r"format 99, newer .* upgrade"):
        read_run(run)


def test_an_older_format_is_rewritten_only_when_saved(run, monkeypatch):
    before = contents(run)
    monkeypatch.setattr(runs, "FORMAT", runs.FORMAT + 1)
    opened = Folder.open(run)
    assert opened.format == runs.FORMAT - 1 and contents(run) == before
    update(opened, ["second"])
    assert read_run(run) == (OLD, ["second"]) and len(contents(run)) == 3
    assert Folder.open(run).format == runs.FORMAT


@pytest.mark.parametrize(
    ("name", "cause"),
    [("nowhere", "no such run"), ("run/run.json", "a file"), (".", "not a saved")],
)
def test_what_is_no_run(name, cause, run):
    with pytest.raises(InputError, match=cause):
        read_run(run.parent / name)


def test_overwriting_is_asked_for_and_spares_other_files(run):
    others = {"notes.txt": b"a", "checkpoint-best.npz": b"b", ".notes.txt.partial": b"c"}
    for name, content in others.items():
        (run / name).write_bytes(content)
    before = contents(run)
    with pytest.raises(InputError, match="already saved here"):
        Folder.create(run, NEW, "new", overwrite=False)
    assert contents(run) == before
    Folder.create(run, NEW, "new", overwrite=True)
    assert read_run(run) == (NEW, "new")
    assert len(contents(run)) == 6 and others.items() <= contents(run).items()


def test_a_folder_of_other_things_is_respected(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        Folder.create(tmp_path, NEW, "new", overwrite=False)
    with pytest.raises(InputError, match="this is a file"):
        Folder.create(tmp_path / "notes.txt", NEW, "new", overwrite=True)
    (tmp_path / "run.json").write_text("{}")
    with pytest.raises(InputError, match="not a run's"):
        Folder.create(tmp_path, NEW, "new", overwrite=True)
    assert contents(tmp_path) == {"notes.txt": b"mine", "run.json": b"{}"}


@pytest.fixture
def moments(monkeypatch, tmp_path):
    """Copies of a folder as a crash would leave it, around each step of some writing."""

    def record(folder, action):
        copies = []

        def watched(step):
            def perform(*arguments):
                copies.append(shutil.copytree(folder, tmp_path / f"moment{len(copies)}"))
                return step(*arguments)

            return perform

        with monkeypatch.context() as patch:
            for name in ("fsync", "replace", "unlink"):
                patch.setattr(os, name, watched(getattr(os, name)))
            action()
        for draft in tmp_path.glob("moment*/.*.partial"):
            draft.write_bytes(draft.read_bytes()[:40])
        return copies

    return record


def test_a_crash_in_a_first_save_leaves_a_run_or_room_for_one(moments, tmp_path):
    copies = moments(tmp_path / "run", lambda: Folder.create(tmp_path / "run", OLD, "first", False))
    found = set()
    for copy in copies:
        if not (copy / "run.json").exists():
            with pytest.raises(InputError, match="train again"):
                read_run(copy)
            Folder.create(copy, NEW, "new", overwrite=False)
            assert len(contents(copy)) == 3
        found.add(read_run(copy)[1])
    assert found == {"first", "new"}


@pytest.mark.parametrize("header", [NEW, OLD, None])
def test_a_crash_leaves_the_old_run_or_the_new(header, moments, run):
    def write():
        Folder.create(run, header, "second", True) if header else update(Folder.open(run), "second")

    found = []
    for copy in moments(run, write):
        found.append(read_run(copy))
        update(Folder.open(copy), "third")
        assert len(contents(copy)) == 3
    before = found.count((OLD, "first"))
    assert 0 < before < len(found)
    assert found[before:] == [(header or OLD, "second")] * (len(found) - before)


@pytest.mark.parametrize("failing", [0, 1, 3])
def test_a_full_disk_leaves_the_old_run_as_it_was(failing, run, monkeypatch):
    def fsync(descriptor):
        if next(calls) >= failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before, calls = contents(run), count()
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="no space left"):
        Folder.create(run, NEW, "new", overwrite=True)
    with pytest.raises(InputError, match=r"no space left.*last checkpoint is intact"):
        update(Folder.open(run), "second")
    assert contents(run) == before


def test_a_reader_follows_a_run_that_is_overwritten_meanwhile(run, monkeypatch):
    def overwrite_first(*arguments):
        monkeypatch.undo()
        Folder.create(run, NEW, "new", overwrite=True)
        return manifest._read_sealed(*arguments)

    monkeypatch.setattr(manifest, "_read_sealed", overwrite_first)
    assert read_run(run) == (NEW, "new")


def test_a_second_writer_is_refused_then_and_later(run):
    first, second = Folder.open(run), Folder.open(run)
    with first.writing():
        with pytest.raises(InputError, match="is writing this run"):
            update(second, "lost")
        with pytest.raises(InputError, match="is writing this run"):
            Folder.create(run, NEW, "lost", overwrite=True)
        first.update("second", encode("second"))
    with pytest.raises(InputError, match="load it again"):
        update(second, "lost")
    assert read_run(run) == (OLD, "second")


@pytest.mark.parametrize(
    ("source", "target", "changed"),
    [("data/a.txt", None, "a.txt"), ("data", None, "b.txt"), ("data/a.txt", "data/t", "t")],
)
def test_a_changed_corpus_stops_resuming_but_a_lost_one_does_not(
    source, target, changed, saved, tmp_path
):
    saved("a line", "data/a.txt")
    saved("A LINE", "data/t")
    corpus = read(tmp_path / source, target=target and tmp_path / target)
    Folder.create(tmp_path / "data/run", Header("m", {}, 0, corpus), None, overwrite=False)
    opened = Folder.open(tmp_path / "data/run")
    opened.check_resumable()
    saved("another line", f"data/{changed}")
    with pytest.raises(InputError, match="corpus has changed"):
        opened.check_resumable()
    shutil.rmtree(tmp_path / "data")
    opened.check_resumable()


def test_other_library_versions_get_a_warning(run, monkeypatch):
    monkeypatch.setattr(manifest, "__version__", "99")
    with pytest.warns(CrpgramWarning, match="began under crpgram"):
        Folder.open(run).check_resumable()


@pytest.mark.parametrize("replicas", [1, 2])
def test_a_forged_run_with_good_checksums_is_refused(tmp_path, replicas):
    model = "hmm" if replicas > 1 else "segmenter"
    options = {"sweeps": 3, "chains": 1, "settings": {"sampling.replicas": replicas}}
    if replicas > 1:
        options["settings"] |= {"transitions.concentration": 1, "emissions.concentration": 1}
    crpgram.start(["a b", "b a a"], model, **options).resume().save(tmp_path)
    saved = Folder.open(tmp_path)
    state = saved.checkpoint["chains"][0]["state"]
    next(bins for _, bins, key in integers(state, "") if key == "next")["next"][1] = 9999
    Folder.create(tmp_path, saved.header, saved.checkpoint, overwrite=True)
    with pytest.raises(InputError, match="damaged: it has impossible bins"):
        crpgram.load(tmp_path)
