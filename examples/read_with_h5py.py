"""Read a signal file with h5py alone: python read_with_h5py.py signals.h5"""

import sys

import h5py

with h5py.File(sys.argv[1]) as file:
    # Each is (nodes, samples, channels). The compact layout stores coefficients in a basis of time functions.
    first = file["signal"][:8] if "signal" in file else file["basis"][:] @ file["coefficients"][:8]
    print("nodes", file["graph/node_ids"].asstr()[:8])
    print("times", file["times"][:])
    print("shape", first.shape)
