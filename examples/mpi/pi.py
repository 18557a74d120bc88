"""Works out pi as an integral, with each rank adding up its own share of the slices."""

import os

from mpi4py import MPI

SLICES = 1_000_000


def main() -> None:
    world = MPI.COMM_WORLD
    share = sum(4 / (1 + ((i + 0.5) / SLICES) ** 2) for i in range(world.rank, SLICES, world.size))
    total = world.reduce(share / SLICES, op=MPI.SUM)
    nodes = world.gather(os.environ["SLURMD_NODENAME"])
    if world.rank == 0:
        print(f"pi is {total:.8f}, from {world.size} ranks on {', '.join(sorted(set(nodes)))}")


if __name__ == "__main__":
    main()
