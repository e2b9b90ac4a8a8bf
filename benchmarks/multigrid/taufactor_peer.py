"""The peer for tortuosity: TauFactor on the pores (0) of an image, along its first axis.

usage: taufactor_peer.py IMAGE.tiff FLUX_TOLERANCE; prints one JSON object.
"""

import json
import sys
import time

import taufactor
import tifffile


def main() -> None:
    pores = (tifffile.imread(sys.argv[1]) == 0).astype("uint8")
    taufactor.Solver(pores[:32, :32, :32]).solve(verbose=False)  # Loads its kernels.
    start = time.perf_counter()
    solver = taufactor.Solver(pores)
    ready = time.perf_counter()
    solver.solve(verbose=False, conv_crit=float(sys.argv[2]), iter_limit=20000)
    end = time.perf_counter()
    result = {"seconds": end - ready, "set_up": ready - start, "iterations": solver.iter}
    print(json.dumps(result | {"tortuosity": float(solver.tau[0])}))


if __name__ == "__main__":
    main()
