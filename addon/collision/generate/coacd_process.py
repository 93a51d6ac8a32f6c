"""The child process that runs CoACD: `python coacd_process.py FOLDER PATH...`.

It decomposes each `job N.npz` of the folder into a `hulls N.npz`. It imports nothing of Tussock's.
"""

import sys
from importlib import import_module
from pathlib import Path

# A shorter search than CoACD's own. docs/benchmarks.md compares the two.
SEARCH = {
    "mcts_iterations": 50,
    "mcts_max_depth": 2,
    "mcts_nodes": 12,
    "resolution": 1000,
    "preprocess_resolution": 30,
}


def _main(folder: Path) -> None:
    np, coacd = import_module("numpy"), import_module("coacd")
    coacd.set_log_level("info")
    for number in range(len(list(folder.glob("job *.npz")))):
        job = np.load(folder / f"job {number}.npz")
        limits = {name: job[name].item() for name in job if name not in ("points", "triangles")}
        parts = coacd.run_coacd(coacd.Mesh(job["points"], job["triangles"]), **limits, **SEARCH)
        np.savez(folder / f"hulls {number}.npz", *(points for points, _ in parts))


if __name__ == "__main__":
    sys.path[:] = sys.argv[2:]
    _main(Path(sys.argv[1]))
