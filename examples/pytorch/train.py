"""Trains a small classifier on Fashion-MNIST, with each process on its own share of the images."""

import argparse
import gzip
import os
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
from torch import nn


def load(folder: Path, part: str, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    images = np.frombuffer(gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes()), np.uint8, offset=16)
    labels = np.frombuffer(gzip.decompress((folder / f"{part}-labels-idx1-ubyte.gz").read_bytes()), np.uint8, offset=8)
    return torch.tensor(images, device=device).view(-1, 784) / 255, torch.tensor(labels, device=device).long()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--checkpoint", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=2)
    arguments = parser.parse_args()

    # jsub and torchrun both set the variables that this reads. A single task has none.
    is_distributed = "RANK" in os.environ
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")
    if is_distributed:
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    rank, size = (dist.get_rank(), dist.get_world_size()) if is_distributed else (0, 1)

    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10)).to(device)
    model = nn.parallel.DistributedDataParallel(network) if is_distributed else network
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    images, labels = load(arguments.data, "train", device)
    test_images, test_labels = load(arguments.data, "t10k", device)

    for epoch in range(1, arguments.epochs + 1):
        share = torch.randperm(len(images))[: len(images) // size * size][rank::size]
        for batch in share.split(128):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
            optimizer.step()
        if rank == 0:
            accuracy = (network(test_images).argmax(1) == test_labels).float().mean()
            print(f"epoch {epoch} on {size} processes: accuracy {accuracy:.3f}")

    if rank == 0:
        arguments.checkpoint.parent.mkdir(parents=True, exist_ok=True)
        torch.save(network.state_dict(), arguments.checkpoint)
    if is_distributed:
        dist.barrier()
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
