import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import fastsurrogate as fs
from fastsurrogate.optimize.pareto import archive
from fastsurrogate.optimize.sweep.pruning import rounds


def same(front, other):
    counts = [(one.evaluated, one.skipped, one.pruned, one.feasible) for one in (front, other)]
    return front.table.equals(other.table) and front.picks.equals(other.picks) and counts[0] == counts[1]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("options", [{}, {"resolution": 0.01}, {"by": "tool", "confidence": 0.8}])
def test_blocks_on_any_executor_equal_the_local_sweep(plant_model, options):
    search = {"points": 60, "minimize": ["u", "v"], "maximize": "w", "limits": "u < 1.4", **options}
    with ThreadPoolExecutor(3) as executor:
        assert same(fs.sweep(plant_model, executor=executor, **search), fs.sweep(plant_model, **search))


@pytest.mark.parametrize("prune", [False, True])
def test_a_failure_cancels_the_remaining_blocks(edm_ml, edm_goals, monkeypatch, prune):
    monkeypatch.setattr(archive, "MAX_FRONT_ROWS", 100)
    with ThreadPoolExecutor(1) as executor, pytest.raises(ValueError, match="resolution"):
        fs.sweep(edm_ml, points=5001 if prune else 500_001, prune=prune, executor=executor, **edm_goals)


@pytest.mark.parametrize("prune", [False, True])
def test_dask_equals_the_local_sweep(client, edm_ml, edm_goals, monkeypatch, prune):
    monkeypatch.setattr(rounds, "_SHORTEST_TASK", 5e4)
    search = {"points": 701, "prune": prune, "resolution": 0.001, "define": {"energy": "current * pulse"}, **edm_goals}
    local = fs.sweep(edm_ml, **search)
    assert same(fs.sweep(edm_ml, executor=client.get_executor(), **search), local)


def test_dask_equals_the_local_sweep_when_a_worker_dies_midway(client, edm_ml, edm_goals):
    local, workers, killed = fs.sweep(edm_ml, points=2001, **edm_goals), list(client.run(os.getpid).values()), []

    def kill_a_worker(task, done, total):
        if 0 < done < total / 2 and not killed:
            killed.append(workers[0])
            os.kill(workers[0], getattr(signal, "SIGKILL", signal.SIGTERM))

    with fs.progress.listening(kill_a_worker):
        front = fs.sweep(edm_ml, points=2001, executor=client.get_executor(), **edm_goals)
    assert killed
    assert same(front, local)
