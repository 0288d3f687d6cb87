"""A program that prints the first SIZE bytes of the journal at PATH, less the lines that no episode needs."""

import gc
import sys

from rea_sim.episodes.journal import read_journal

if __name__ == "__main__":
    gc.disable()
    path, size = sys.argv[1:]
    sys.stdout.buffer.writelines(read_journal(path, size=int(size)).lines())
