"""Runs under real signals. Nothing is timed: a test waits for a file that shows where a run is."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import crpgram
from crpgram.cli import main
from crpgram.errors import InputError
from crpgram.runs import supervision
from crpgram.runs.storage import Folder, encode

ROOT = Path(crpgram.__file__).parents[1]
PATIENCE = 300
WALK = """
import os, pathlib, time


class Walk:
    sampling = {"sweeps": 60, "chains": 2, "anneal": "geometric:5"}

    def init(self, data, rng):
        return {"place": 0.0, "sweeps": 0}

    def sweep(self, state, rng, temperature):
        state["sweeps"] += 1
        if state["sweeps"] > 10 and (gate := os.environ.get("GATE")):
            pathlib.Path(gate).touch()
            time.sleep(float(os.environ["PAUSE"]))
        elif "GATE" in os.environ:
            time.sleep(0.02)
        state["place"] += rng.normal() * temperature

    def log_joint(self, state):
        return -abs(state["place"])
"""
KILLED = """
import os, sys
import crpgram
from crpgram.runs import supervision
from crpgram.output import disk

supervision.SLICE = supervision.LEAST_INTERVAL = supervision.WORK_PER_CHECKPOINT = 0
left, publish = list(range(int(sys.argv[2]))), disk.publish
disk.publish = lambda path: (left.pop(), publish(path)) if left else os.kill(os.getpid(), 9)
crpgram.load("run", sys.argv[1]).resume()
"""
"""Saves after every sweep, and is killed half-way through one of those saves."""
TRAIN = ("train", "text.txt", "--model", "walk.py", "--out", "run")
RESUME = ("resume", "run", "--model", "walk.py")
SLOW, ENDLESS = {"GATE": "gate", "PAUSE": "0.05"}, {"GATE": "gate", "PAUSE": "10000"}

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("walk.py").write_text(WALK)
    Path("text.txt").write_text("a line\n")


@pytest.fixture
def launch():
    processes = []

    def start(*words, python=("-m", "crpgram"), file_limit=None, **variables):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits SIG_IGN
            if file_limit:
                resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

        environment = os.environ | {"PYTHONPATH": str(ROOT)} | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, *python, *words]
        processes.append(subprocess.Popen(command, env=environment, preexec_fn=prepare, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def wait_until(condition, process):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def ending(process, number=None):
    if number:
        process.send_signal(number)
    errors = process.communicate(timeout=PATIENCE)[1]
    return process.returncode, errors


def saved_sweeps():
    if not Path("run/run.json").exists():
        return 0
    return max(
        len(chain["trace"]["log_joint"]) for chain in Folder.open("run").checkpoint["chains"]
    )


def outcome(fit):
    """The generators, traces and samples, bit for bit."""
    return encode([(c.rng.bit_generator.state, c.trace, c.samples) for c in fit._run.chains])


def assert_resumes_to_the_unbroken_run():
    assert main(RESUME) == 0
    assert outcome(crpgram.load("run", "walk.py")) == outcome(crpgram.train("text.txt", "walk.py"))
    assert len(os.listdir("run")) == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_sweeps_done(number, launch):
    process = launch(*TRAIN, **SLOW)
    wait_until(Path("gate").exists, process)
    advice = "crpgram: interrupted; carry on with: crpgram resume run --model walk.py\n"
    assert ending(process, number) == (128 + number, advice)
    assert 10 < saved_sweeps() < 60
    assert_resumes_to_the_unbroken_run()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_stopped_inside_a_long_sweep_resumes_exactly(number, launch, capsys):
    process = launch(*TRAIN, **ENDLESS)
    wait_until(Path("gate").exists, process)
    assert main(["show", "run"]) == 0
    assert "has not finished" in capsys.readouterr().err
    for second_writer in (RESUME, (*TRAIN, "--overwrite")):
        assert main(second_writer) == 2
        assert "is writing this run" in capsys.readouterr().err
    status, errors = ending(process, number)
    assert status in (130, -signal.SIGKILL) and "Traceback" not in errors
    assert 0 < saved_sweeps() <= 10
    assert_resumes_to_the_unbroken_run()


@pytest.mark.parametrize(
    ("corpus", "model", "sweeps"),
    [
        ("nursery", "segmenter", 6),
        ("miniscan", "instructions", 100),
        ("pets", "tsg", 40),
        ("errands", "hmm", 100),
    ],
)
def test_each_family_survives_a_kill(corpus, model, sweeps, launch):
    unbroken = crpgram.train(corpus, model, sweeps=sweeps, chains=2)
    crpgram.start(corpus, model, sweeps=sweeps, chains=2).save("run")
    process = launch(model, str(sweeps // 3), python=("-c", KILLED))
    assert ending(process) == (-signal.SIGKILL, "")
    assert 0 < saved_sweeps() < sweeps
    assert outcome(crpgram.load("run", model).resume()) == outcome(unbroken)


def test_sigterm_ends_a_script_as_usual_after_saving(launch):
    code = "import crpgram; crpgram.train('text.txt', 'walk.py', out='run')"
    process = launch(python=("-c", code), **SLOW)
    wait_until(Path("gate").exists, process)
    assert ending(process, signal.SIGTERM) == (-signal.SIGTERM, "")
    assert saved_sweeps() > 10


def test_a_full_disk_ends_the_run_at_its_last_checkpoint(launch):
    crpgram.start("text.txt", "walk.py").save("run")
    room = max(file.stat().st_size for file in Path("run").iterdir())
    status, errors = ending(launch(*RESUME, file_limit=room))
    assert status == 2 and errors.count("\n") == 1 and "last checkpoint is intact" in errors
    assert_resumes_to_the_unbroken_run()


def test_resuming_takes_a_total_and_an_unchanged_corpus(capsys):
    assert main(TRAIN) == main([*RESUME, "--sweeps", "70"]) == 0
    assert saved_sweeps() == 70
    Path("text.txt").write_text("another line\n")
    assert main([*RESUME, "--sweeps", "80"]) == 2 and "has changed" in capsys.readouterr().err
    assert main(["show", "run"]) == 0
    Path("text.txt").unlink()
    assert main([*RESUME, "--sweeps", "80"]) == 0 and saved_sweeps() == 80


def test_sweeps_done_by_hand_are_saved_by_resume():
    fit = crpgram.start("text.txt", "walk.py")
    fit.save("run")
    assert len(list(fit.sweeps())) == 60 and saved_sweeps() == 0
    fit.resume()
    assert saved_sweeps() == 60


class Interrupted:
    """Calls the next of `EVENTS` in the middle of its twentieth sweep."""

    def init(self, data, rng):
        return [0.0]

    def sweep(self, state, rng, temperature):
        state.append(rng.normal())
        if len(state) == 21 and EVENTS:
            EVENTS.pop()()
        time.sleep(0.001)

    def log_joint(self, state):
        return -abs(state[-1])


EVENTS = []
OPTIONS = {"sweeps": 150, "chains": 1}


@pytest.fixture
def handler():
    """A user's own handler for Ctrl-C, which counts its calls."""

    def handle(number, frame):
        handle.calls += 1

    handle.calls, before = 0, signal.signal(signal.SIGINT, handle)
    yield handle
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("hangs", [False, True])
def test_ctrl_c_in_python_leaves_a_usable_fit(hangs, handler):
    released, terminate = threading.Event(), signal.getsignal(signal.SIGTERM)

    def interrupt():
        os.kill(os.getpid(), signal.SIGINT)
        released.wait(PATIENCE * hangs)

    EVENTS.append(interrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        crpgram.train("text.txt", Interrupted, **OPTIONS)
    released.set()
    assert signal.getsignal(signal.SIGINT) is handler and handler.calls == 1
    assert signal.getsignal(signal.SIGTERM) is terminate
    fit = caught.value.fit
    assert hangs or 20 <= fit.summary()["sweeps"] < 150
    assert outcome(fit.resume()) == outcome(crpgram.train("text.txt", Interrupted, **OPTIONS))


def test_a_sweep_that_fails_leaves_no_torn_chain():
    EVENTS.append(lambda: 1 / 0)
    fit = crpgram.start("text.txt", Interrupted, **OPTIONS)
    with pytest.raises(InputError, match="ZeroDivisionError"):
        fit.resume()
    assert outcome(fit.resume()) == outcome(crpgram.train("text.txt", Interrupted, **OPTIONS))


def test_training_works_off_the_main_thread():
    thread = threading.Thread(target=main, args=[TRAIN])
    thread.start()
    thread.join()
    assert saved_sweeps() == 60


@pytest.mark.parametrize(("cost", "least", "most"), [(0.0, 58, 60), (0.5, 7, 9)])
def test_checkpoints_are_frequent_unless_they_are_slow(cost, least, most, monkeypatch):
    """On a clock where a sweep takes a second."""
    fit, saves = crpgram.start("text.txt", "walk.py"), []
    fit.save("run")

    class Clock:
        def monotonic():
            return fit._run.chains[0].sweeps + cost * len(saves)

    monkeypatch.setattr(supervision, "time", Clock)
    monkeypatch.setattr(supervision, "SLICE", 0)
    monkeypatch.setattr(fit._folder, "update", lambda *saved: saves.append(saved))
    fit.resume()
    assert least <= len(saves) - 1 <= most  # the last adds the diagnostics


def test_compiling_is_explained_and_can_be_interrupted_without_a_writable_home(launch):
    nowhere = str(Path("text.txt/home").absolute())
    homeless = {"HOME": nowhere, "XDG_CACHE_HOME": "", "NUMBA_CACHE_DIR": ""}
    process = launch("train", "errands", "--out", "run", **homeless)
    assert "compiling, as there is no writable cache" in process.stderr.readline()
    status, errors = ending(process, signal.SIGINT)
    assert status == 130 and errors.startswith("crpgram: interrupted") and errors.count("\n") == 1


def test_only_a_cold_cache_gets_the_line_about_compiling(launch):
    process = launch("train", "errands", NUMBA_CACHE_DIR="cache")
    assert "compiling for this machine" in process.stderr.readline()
    process.kill()
    assert main(["train", "errands", "--sweeps", "20"]) == 0
    status, errors = ending(launch("train", "errands", "--sweeps", "20"))
    assert status == 0 and "compiling" not in errors
