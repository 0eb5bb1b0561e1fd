"""Forks, concurrent callers, and limits on threads and memory."""

import multiprocessing
import os
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from experiments import experiment
from families import FAMILIES, each_family
from sklearn.model_selection import cross_val_score
from threadpoolctl import ThreadpoolController, threadpool_info

import fastsurrogate as fs
from fastsurrogate import _container, _parallel
from fastsurrogate._memory import check_fits
from fastsurrogate._parallel import parallel_map, serial_blas


def threaded_work(model):
    X, y, _ = experiment(rows=50)
    fitted = model.clone().fit(X, y)
    return fitted.predict_grid(fs.Grid.over(fitted, 250))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_after_threads_were_used(threads):
    threads(3)
    expected = list(map(threaded_work, FAMILIES.values()))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert all(map(np.array_equal, pool.map_async(threaded_work, FAMILIES.values()).get(120), expected))


def test_spawned_workers():
    X, y, queries = experiment()
    models = [model.clone().fit(X, y) for model in FAMILIES.values()]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for model in models:
            assert np.array_equal(pool.submit(model.predict, queries).result(120), model.predict(queries))
    scores = [cross_val_score(fs.GaussianProcess(), X[["x0", "x1"]], y, n_jobs=jobs) for jobs in (1, 2)]
    assert np.array_equal(*scores)


@each_family
def test_concurrent_callers(model):
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(threaded_work, [model] * 6))
    assert all(np.array_equal(result, threaded_work(model)) for result in results)


def test_concurrent_first_use_of_one_model():
    X, y, queries = experiment(rows=200)
    shared, alone = (fs.GaussianProcess(n_starts=1).fit(X, y) for _ in range(2))
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: shared.predict(queries, return_std=True), range(12)))
    assert all(np.array_equal(result, alone.predict(queries, return_std=True)) for result in results)


def test_blas_is_serial_while_any_thread_asks_and_is_then_restored():
    def counts():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with serial_blas():
        assert counts() == {1}
    before, first, second = counts(), serial_blas(), serial_blas()
    with ThreadPoolExecutor(1) as other:
        other.submit(first.__enter__).result()
        second.__enter__()
        other.submit(first.__exit__, None, None, None).result()
        assert counts() == {1}
        second.__exit__(None, None, None)
        assert counts() == before


def test_a_failure_on_one_thread_stops_the_others(threads):
    threads(3)
    started = []

    def work(item):
        started.append(threading.get_ident())
        time.sleep(0.002)
        if item == 20:
            raise KeyError(item)

    with pytest.raises(KeyError):
        parallel_map(work, range(5000))
    assert len(set(started)) > 1
    assert len(started) < 2500


@pytest.mark.parametrize("count", [0, -1, 1.5, "2"])
def test_a_bad_thread_count(count):
    with pytest.raises(ValueError, match="whole number"):
        fs.set_threads(count)


class PerThreadBlas(threading.local):
    """Like MKL, or OpenBLAS built on OpenMP."""

    num_threads = 4

    def set_num_threads(self, count):
        self.num_threads = count


def test_a_limit_per_thread_reaches_the_helpers_and_is_then_restored(threads, monkeypatch):
    blas, meeting = PerThreadBlas(), threading.Barrier(3)
    monkeypatch.setattr(_parallel, "_blas", lambda: (ThreadpoolController().select(filepath=[]), [blas]))
    threads(3)

    def count(_):
        meeting.wait(60)
        return blas.num_threads

    with serial_blas():
        assert parallel_map(count, range(3)) == [1, 1, 1]
    assert parallel_map(count, range(3)) == [4, 4, 4]


GROUPS = {
    "unified": {
        "membership": "0::/job/step",
        "job/step/cpu.max": "max 100000",
        "job/cpu.max": "250000 100000",
        "job/step/memory.max": "max",
        "job/memory.max": "1000000000",
        "job/memory.current": "700000000",
        "job/memory.stat": "anon 600000000\ninactive_file 100000000",
    },
    "separate": {
        "membership": "4:memory:/docker/hidden\n2:cpu,cpuacct:/docker/hidden\n1:name=systemd:/",
        "cpu/docker/cpu.cfs_quota_us": "-1",
        "cpu/docker/cpu.cfs_period_us": "100000",
        "cpu/cpu.cfs_quota_us": "250000",
        "cpu/cpu.cfs_period_us": "100000",
        "memory/memory.limit_in_bytes": "1000000000",
        "memory/memory.usage_in_bytes": "700000000",
        "memory/memory.stat": "inactive_file 0\ntotal_inactive_file 100000000",
    },
}


@pytest.fixture
def sixteen_cores(threads, tmp_path, monkeypatch):
    monkeypatch.setattr(_container, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(_container, "_MOUNT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.usefixtures("sixteen_cores")
@pytest.mark.parametrize("hierarchy", GROUPS)
def test_a_containers_limits(hierarchy, tmp_path):
    for name, text in GROUPS[hierarchy].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    fs.set_threads(None)
    assert fs.get_threads() == 3
    check_fits(3.9e8, "the points", "use fewer")
    with pytest.raises(ValueError, match=r"0\.4 GB is free"):
        check_fits(4.1e8, "the points", "use fewer")


@pytest.mark.usefixtures("sixteen_cores")
@pytest.mark.parametrize(("asked", "used"), [("3", 3), (" 2,1", 2), ("64", 16), ("0", 16), ("", 16), ("many", 16)])
def test_omp_num_threads_sets_only_the_default(asked, used, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    fs.set_threads(None)
    assert fs.get_threads() == used
    fs.set_threads(5)
    assert fs.get_threads() == 5
