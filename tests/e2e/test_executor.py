"""The Python package: what reaches a job, and what comes back."""

import json
import signal

import pytest
from harness import copy_example, until
from relay import Relay

pytestmark = pytest.mark.slow


def test_the_example(lab):
    copy_example("functions", lab.project)
    assert lab.python(None, "tune.py").stdout.startswith("lr=0.1 is best, and gives the slope 3.0 in job lab:")
    assert lab.cluster.field(max(lab.new_jobs(), key=int), "TimeLimit") == "5:00"


def test_a_map_of_100_calls_is_one_sweep_with_one_poll(lab):
    lab.write({"jsub": '#!/bin/sh\necho "$1" >>~/commands\nexec "$REAL" "$@"'})
    said = lab.python("""
        import os, jsub

        def square(x):
            return x * x, os.environ["SLURM_JOB_NAME"]

        if __name__ == "__main__":
            os.environ.update(REAL=os.environ["JSUB_BINARY"], JSUB_BINARY="./jsub")
            with jsub.Executor(cluster="lab", time="0:10:00", pack=10) as pool:
                assert list(pool.map(square, range(100))) == [(x * x, "square") for x in range(100)]
            print(open(os.path.expanduser("~/commands")).read().split())
        """).stdout
    assert said == "['submit', 'wait']\n" and len(lab.own_jobs()) == 1


def test_each_way_to_fail_raises_and_says_why(local_lab):
    local_lab.python("""
        import os, pickle, signal, sys, threading, traceback, jsub

        class Diverged(ValueError):
            pass

        class Awkward(Exception):
            def __init__(self, first, second):
                super().__init__(f"{first} and {second}")

        def fail(how):
            if how == "own":
                raise Diverged("at step 3")
            if how == "awkward":
                raise Awkward(1, 2)
            if how == "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            return {"lock": threading.Lock, "exit": sys.exit, "gone": lambda: os._exit(0)}[how]()

        if __name__ == "__main__":
            pool = jsub.Executor()
            try:
                pool.submit(fail, threading.Lock())
                assert False
            except TypeError as error:
                assert "pickle" in str(error) and jsub.jobs(all=True) == []
            ways = ["own", "awkward", "killed", "lock", "exit", "gone"]
            own, awkward, killed, lock, exit, gone = (
                future.exception() for future in pool.sweep(fail, [{"how": how} for how in ways]))
            assert type(own) is Diverged and 'raise Diverged("at step 3")' in "".join(traceback.format_exception(own))
            assert type(awkward) is jsub.RemoteError and "Awkward: 1 and 2" in str(awkward)
            assert type(killed) is jsub.JobFailed and jsub.Job(killed.job).why()["explanation"] in str(killed)
            assert type(lock) is jsub.JobFailed and "cannot be pickled" in str(lock), lock
            assert type(exit) is jsub.RemoteError and "SystemExit" in str(exit)
            assert type(gone) is jsub.Error and "no result" in str(gone)
        """)


def test_a_cancel_from_either_side_and_a_time_limit_end_the_future(local_lab):
    local_lab.python("""
        import asyncio, concurrent.futures, time, jsub

        async def main():
            pool = jsub.Executor()
            assert await asyncio.get_running_loop().run_in_executor(pool, pow, 2, 5) == 32
            mine, theirs = pool.submit(time.sleep, 600), pool.submit(time.sleep, 601)
            called = []
            mine.add_done_callback(called.append)
            assert mine.cancel() and called == [mine] and jsub.Job(mine.id).wait() == "CANCELLED"
            assert concurrent.futures.wait([mine]).done == {mine}
            jsub.Job(theirs.id).cancel()
            assert theirs.exception().state == "CANCELLED"
            late = jsub.Executor(time="0:02").submit(time.sleep, 600).exception()
            assert late.state == "TIMEOUT" and "out of time" in str(late), late

        asyncio.run(main())
        """)


def test_a_script_with_no_guard_launches_once_and_its_job_sees_its_globals(local_lab):
    said = local_lab.python("""
        import argparse, dataclasses, jsub

        parser = argparse.ArgumentParser()
        parser.add_argument("--scale", type=int, default=1)
        options = parser.parse_args()
        settings = {"offset": 0}

        @dataclasses.dataclass
        class Score:
            value: int

        def train(x):
            return Score(options.scale * x + settings["offset"])

        pool = jsub.Executor()
        for offset in [100, 200]:
            settings["offset"] = offset
            score = pool.submit(train, 2).result()
            print(score.value, type(score) is Score)
        """, "--scale", "3").stdout
    assert said == "106 True\n206 True\n" and len(local_lab.own_jobs()) == 2


def test_a_job_computes_what_the_script_would_but_for_what_depends_on_the_machine(local_lab):
    local_lab.write({"flags.py": "import sys; GIVEN = sys.argv[1:]\ndef given(): return GIVEN"})
    said = local_lab.python("""
        import argparse, functools, os, random, threading, flags, jsub

        PLACE = os.environ.get("JSUB_WORKDIR") and "job"
        SEED, SCALE, LOCK = random.random(), 1, threading.Lock()
        options, settings, weights = argparse.Namespace(lr=0), {"lr": 0}, [0]
        optimizer = {"weights": weights}

        class Config:
            lr = 0

        def helper(x):
            return x * SCALE

        def wrapped(function):
            return lambda: function()

        @wrapped
        def decorated():
            return SCALE

        TABLE, BOUND = {"helper": helper}, functools.partial(helper, 3)

        def train(defaults=settings):
            with LOCK:
                return (SEED, options.lr, Config.lr, defaults["lr"], TABLE["helper"](2), BOUND(), decorated(),
                        optimizer["weights"] is weights), PLACE

        def override(target):
            target["lr"] = 0.5

        if __name__ == "__main__":
            override(settings), override(vars(options)), setattr(Config, "lr", 0.5), globals().update(SCALE=10)
            with jsub.Executor() as pool:
                assert pool.submit(train).result() == (train()[0], "job")
                assert pool.submit(flags.given).result() == ["--fast"]
        """, "--fast").stderr
    assert "computes `PLACE` anew" in said and "computes `LOCK` anew" in said


def test_a_job_has_the_scripts_changes_to_other_modules_but_its_own_paths(local_lab):
    local_lab.write({"config.py": "import os\nROOT = os.path.dirname(__file__)\nLR, cfg, UNSET = 0, {}, object()",
                     "model.py": """
        import config
        from config import cfg

        def train():
            return config.LR, cfg
        """})
    local_lab.python("""
        import os, config, jsub, model
        from config import ROOT as root, UNSET, cfg
        from sys import stdout

        DATA = config.ROOT + "/data"

        class Paths:
            def find(self, given=UNSET):
                print(file=stdout)
                return given is UNSET and root == os.getcwd() and DATA == root + "/data"

        def merge(settings):
            settings["layers"] = 3

        if __name__ == "__main__":
            config.LR = 0.5
            merge(cfg)
            with jsub.Executor() as pool:
                assert pool.submit(model.train).result() == (0.5, {"layers": 3})
                assert pool.submit(Paths().find).result()
        """)


def test_a_job_refuses_a_global_that_is_its_machines_as_well_as_the_scripts(local_lab, libraries):
    said = local_lab.python("""
        import operator, os, numpy, jsub

        WHERE, PLACES = os.path.relpath("/"), {"up": [os.path.relpath("/")]}
        CHANGED = {"home": os.getcwd(), "lr": 0}
        READ = {"home": os.getcwd()}
        SHUFFLED = [os.getcwd(), "other"]
        EXTENDED = [os.getcwd()]
        NOISE, SAME = numpy.random.rand(3), numpy.arange(3) * float("nan")

        def where(): return WHERE
        def places(): return PLACES
        def changed(): return CHANGED
        def shuffled(): return SHUFFLED
        def extended(): return EXTENDED
        def arrays(): return NOISE.tolist(), len(SAME)

        def read():
            READ["steps"] = 1
            return READ["home"] == os.getcwd()

        def override(settings):
            settings["lr"] = 0.5

        if __name__ == "__main__":
            override(CHANGED), print(len(PLACES), len(READ)), numpy.random.shuffle(SHUFFLED)
            operator.iadd(EXTENDED, ["more"])
            pool = jsub.Executor()
            for future in [pool.submit(function) for function in (where, places, changed, shuffled, extended)]:
                print(future.exception())
            assert pool.submit(read).result() and pool.submit(arrays).result() == arrays()
        """, program=libraries).stdout.splitlines()
    assert said[1].startswith("`WHERE` is '../") and "assign `WHERE` under" in said[1]
    assert said[2].startswith("`PLACES['up'][0]` is '../")
    assert said[3].startswith("`CHANGED['home']` is ") and "may have been changed" in said[3]
    assert "`SHUFFLED` is computed from the machine" in said[4] and "`EXTENDED` is computed from" in said[5]


def test_a_job_has_what_helpers_and_a_prompt_have_changed_in_modules(local_lab):
    local_lab.write({"config.py": "LR, LAYERS = 0, 0\nNAME = 'old'", "setup_run.py": """
        import os, config

        STEPS, _place = 0, None

        def configure(lr):
            global STEPS
            config.LR, STEPS = lr, 7
            setattr(config, "NAME", "new")

        def place():
            global _place
            _place = _place or os.getcwd()
            return _place

        def train():
            return config.LR, config.NAME, STEPS, place() == os.getcwd()
        """})
    program = "import jsub, setup_run as s; s.configure(0.5); s.place(); print(jsub.run(s.train).result())"
    assert local_lab.python(None, "-c", program).stdout == local_lab.python(program).stdout == "(0.5, 'new', 7, True)\n"


def test_a_job_sees_a_module_of_settings_as_the_script_does(local_lab):
    local_lab.write({"config.py": """
        import math, random

        SEED, STEPS, TYPE, ACTIVATION = random.random(), int(1e6), float, math.sin
        lora_rank = random.random()
        alpha = 2 * lora_rank

        class Model:
            layers, _rate = 1, 0

            @classmethod
            def tune(cls, rate):
                cls._rate = rate

        def read():
            return SEED, STEPS, TYPE, ACTIVATION, lora_rank, alpha, Model.layers, Model._rate, globals().get("ADDED")
        """})
    local_lab.python("""
        import math, config, jsub

        if __name__ == "__main__":
            for name, value in {"STEPS": 3, "ADDED": True}.items():
                setattr(config, name, value)
            config.TYPE, config.ACTIVATION, config.Model.layers = int, math.cos, 4
            config.Model.tune(0.5)
            assert jsub.run(config.read).result() == config.read()
        """)


def test_no_secret_is_stored_with_a_global(local_lab):
    local_lab.write({"library/site-packages/settings.py": "import os\ndef load(): return {'a': os.environ['API_KEY']}"})
    local_lab.python("""
        import glob, os, pickle, sys, zipfile, jsub
        sys.path.append(os.path.abspath("library/site-packages"))
        import settings

        SETTINGS, CHANGED = settings.load(), settings.load()

        def unchanged(): return SETTINGS["a"][::-1]
        def changed(): return CHANGED

        if __name__ == "__main__":
            CHANGED["lr"] = 1
            pool = jsub.Executor(env={"API_KEY": None})
            assert pool.submit(unchanged).result() == "yek-terc3s"
            (archive,) = glob.glob(os.path.expanduser("~/.local/share/jsub/*/runs/*/call.zip"))
            assert b"s3cret" not in zipfile.ZipFile(archive).read("globals")
            try:
                pool.submit(changed)
                assert False
            except pickle.PicklingError as error:
                assert "env={'API_KEY': None}" in str(error)
        """, env={"API_KEY": "s3cret-key"})


def test_loggers_defaults_and_shared_objects_are_as_in_the_script(local_lab):
    local_lab.python("""
        import dataclasses, logging, random, jsub

        log, generator = logging.getLogger(__name__), random.Random(0)

        @dataclasses.dataclass
        class Config:
            seed: float = random.random()
            layers: list = dataclasses.field(default_factory=list)

            class Optimizer:
                lr = 1

            def draw(self, source=generator):
                return source.random()

        def train():
            log.info("starting"), generator.seed(5)
            return Config().seed, Config().layers, Config.Optimizer.lr, Config().draw()

        if __name__ == "__main__":
            Config.Optimizer.lr = 2
            assert jsub.run(train).result() == train()
        """)


def test_a_script_that_is_edited_while_it_runs_sends_what_is_running(local_lab):
    said = local_lab.python("""
        import pathlib, jsub

        def train():
            raise ValueError("old")

        if __name__ == "__main__":
            me = pathlib.Path(__file__)
            me.write_text("\\n" * 9 + me.read_text().replace("old", "new"))
            error = jsub.Executor().submit(train).exception()
            assert str(error) == "old" and 'raise ValueError("old")' in str(error.__cause__)
        """).stderr
    assert "has been edited since it started" in said


def test_a_global_never_falls_back_to_its_default_for_lack_of_a_variable(lab):
    said = lab.python("""
        import os, jsub

        given = os.environ.get("LR", "0.1")
        RATE = float(given)

        def train():
            return RATE

        def mode():
            return os.getenv("MODE")

        if __name__ == "__main__":
            without, passed = jsub.Executor().submit(train), jsub.Executor(env={"LR": None}).submit(train)
            print(passed.result(), without.exception())
            os.environ["MODE"] = "fast"
            assert "variable MODE" in str(jsub.run(mode).futures()[0].exception())
        """, env={"LR": "0.5"}).stdout
    assert said.startswith("0.5 the code reads the variable LR")


def test_a_sweep_has_the_results_of_its_reruns_and_never_an_earlier_attempts_error(local_lab):
    lab = local_lab
    lab.write({"jsub.yaml": "job: {setup: test ! -e ~/broken}", "model.py": """
        import os

        def train(x):
            assert x != 1 or os.path.exists(os.path.expanduser("~/mended")), "not yet"
            return 10 * x
        """})
    result = "import jsub; print(jsub.Job({}).result())".format
    lab.python("import jsub, model; jsub.Executor().map(model.train, range(3))")
    assert "not yet" in lab.python(None, "-c", result(1), status=1).stderr
    lab.remote_write({"broken": "", "mended": ""})
    lab.jsub("rerun", "1", "--failed", "--continue")
    assert "JobFailed" in lab.python(None, "-c", result(1), status=1).stderr
    (lab.home / "broken").unlink()
    lab.jsub("rerun", "1", "--failed")
    assert lab.python(None, "-c", result(1)).stdout == lab.python(None, "-c", result(3)).stdout == "[0, 10, 20]\n"


def test_callbacks_an_initializer_and_max_workers_work_as_in_a_process_pool(local_lab):
    local_lab.python("""
        import asyncio, sys, time, jsub

        class Unloadable:
            def __reduce__(self):
                return int, ("no number",)

        def start(value):
            global BASE
            BASE = value

        def add(x, hf_token=None):
            return BASE + x

        async def await_unloadable():
            return await asyncio.gather(asyncio.wrap_future(jsub.Executor().submit(Unloadable)), return_exceptions=True)

        if __name__ == "__main__":
            seen = []
            with jsub.Executor(initializer=start, initargs=[5]) as pool:
                pool.submit(add, 0, hf_token="hf_0123456789").add_done_callback(sys.exit)
                pool.submit(add, 1).add_done_callback(lambda future: (time.sleep(0.3), seen.append(future.result())))
            assert seen == [6] and "hf_0" not in str(jsub.jobs(all=True))
            assert "cannot be unpickled" in str(asyncio.run(await_unloadable()))

            pool = jsub.Executor(1)
            gone, first, *others, third = (pool.submit(time.sleep, 600 + n) for n in range(6))
            assert all(one.cancel() for one in [*others, gone])
            while jsub.Job(first.id).state != "RUNNING":
                pass
            assert jsub.Job(third.id).state == "PENDING"
            pool.shutdown(wait=False, cancel_futures=True)
            assert third.cancelled() and not first.done()
        """)


def test_of_several_tasks_the_first_returns_and_any_may_raise(lab):
    said = lab.python("""
        import os, jsub

        def work(failing):
            assert os.environ["RANK"] != failing, "rank " + failing
            return os.environ["RANK"], os.environ["WORLD_SIZE"]

        if __name__ == "__main__":
            pool = jsub.Executor(nodes=2)
            good, bad = pool.submit(work, "none"), pool.submit(work, "1")
            print(good.result(), repr(bad.exception()))
        """).stdout
    assert said == "('0', '2') AssertionError('rank 1')\n"


def test_running_out_of_memory_is_explained_also_in_a_shared_allocation(lab):
    lab.timeout = 300
    said = lab.python("""
        import time, jsub

        def fill(size):
            data = b"x" * size
            time.sleep(600)

        if __name__ == "__main__":
            print(jsub.Executor(mem="100M", pack=2).sweep(fill, [{"size": 300_000_000}] * 2)[1].exception())
        """).stdout
    assert "It ran out of memory" in said


def test_a_script_in_a_subfolder_gets_the_job_file_its_neighbours_and_its_folder(lab):
    lab.write({"jsub.yaml": "entrypoint: 'false'\njob: {env: [COLOUR=red]}\nsweep: {seed: 1..3}",
               "tools/helper.py": "NAME = 'helper'", "tools/data.txt": "data", "tools/go.py": """
        import os, helper, jsub

        def look():
            return helper.NAME, os.environ["COLOUR"], open("data.txt").read()

        if __name__ == "__main__":
            print(jsub.Executor().submit(look).result())
        """})
    assert lab.python(None, "go.py", cwd=lab.project / "tools").stdout == "('helper', 'red', 'data')\n"
    lab.write({".jsubignore": "go.py"})
    assert "which is not sent" in lab.python(None, "tools/go.py", status=1).stderr


def test_large_arguments_arrive_and_a_large_result_waits_until_it_is_asked_for(lab):
    with Relay(lab.cluster.port) as relay:
        lab.route_through(relay)
        lab.close_masters()
        relay.allowance["down"] = 3_000_000
        child = lab.python("""
            import os, sys, jsub

            def grow(data):
                return data + os.urandom(10_000_000)

            if __name__ == "__main__":
                data = os.urandom(1_000_000)
                future = jsub.Executor().submit(grow, data)
                print(future.exception(), flush=True)
                input()
                print(future.result().startswith(data), len(future.result()))
            """, run=lab.start, stdin=-1)
        assert child.stdout.readline() == "None\n" and relay.allowance["down"]
        relay.allowance["down"] = None
        printed, said = child.communicate("\n", lab.timeout)
        assert printed == "True 11000000\n", said


def test_futures_and_their_output_survive_a_lost_link(lab):
    with Relay(lab.cluster.port) as relay:
        lab.route_through(relay)
        lab.close_masters()
        child = lab.python("""
            import os, time, jsub

            def wait_for(path):
                print("before", flush=True)
                while not os.path.exists(os.path.expanduser(path)):
                    time.sleep(0.1)
                print("after")
                return 7

            if __name__ == "__main__":
                print(jsub.Executor(listen=True).submit(wait_for, "~/go").result())
            """, run=lab.start)
        assert child.stdout.readline().endswith(" | before\n")
        relay.cut()
        lab.remote_write({"go": ""})
        assert [line.rpartition(" | ")[2] for line in child.communicate(timeout=lab.timeout)[0].splitlines()] == [
            "after", "7"]


def test_ctrl_c_leaves_the_jobs_running_and_says_so(local_lab):
    child = local_lab.python("""
        import time, jsub

        with jsub.Executor() as pool:
            future = pool.submit(time.sleep, 600)
            print(future.id, flush=True)
            future.result()
        """, run=local_lab.start)
    job = child.stdout.readline().strip()
    until(lambda: local_lab.ps({"id": job})["state"] == "RUNNING")
    child.send_signal(signal.SIGINT)
    assert f"jsub cancel {job}" in child.communicate(timeout=local_lab.timeout)[1]
    assert local_lab.ps({"id": job})["state"] == "RUNNING"


def test_a_call_moves_to_another_cluster(lab):
    job = lab.python("import jsub; print(jsub.run(pow, 2, 10).id)").stdout.strip()
    moved = lab.json("rerun", job, "-C", "local")["id"]
    assert lab.python(None, "-c", f"import jsub; print(jsub.Job('local:{moved}').result())").stdout == "1024\n"


def test_commands_give_records_that_pandas_takes(local_lab, libraries):
    copy_example("sweep", local_lab.project)
    said = local_lab.python("""
        import json, pandas, jsub

        job = jsub.submit(sweep={"lr": [0.1, 0.01], "seed": "1..1"}, note="from Python")
        assert job.wait() == job.state == "COMPLETED"
        assert [one["note"] for one in jsub.jobs(all=True)] == ["from Python"]
        table = pandas.DataFrame(jsub.results(job))
        files = [json.loads(path.read_text()) for path in sorted(job.download("fetched").glob("*/loss.json"))]
        print(json.dumps([table.sort_values("loss").lr.tolist(), table.loss.tolist(), files]))
        """, program=libraries).stdout
    order, losses, files = json.loads(said)
    assert order == [0.1, 0.01] and losses == [round(file["loss"], 4) for file in files]
