"""Trains a linear classifier on Fashion-MNIST with MXNet's Gluon."""

import gzip
import sys
from pathlib import Path

import numpy as np
from mxnet import autograd, gluon, nd


def load(folder: Path, part: str) -> "tuple[nd.NDArray, nd.NDArray]":
    images = np.frombuffer(gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes()), np.uint8, offset=16)
    labels = np.frombuffer(gzip.decompress((folder / f"{part}-labels-idx1-ubyte.gz").read_bytes()), np.uint8, offset=8)
    return nd.array(images.reshape(-1, 784) / 255), nd.array(labels)


def main() -> None:
    folder = Path(sys.argv[1])
    network = gluon.nn.Dense(10)
    network.initialize()
    trainer = gluon.Trainer(network.collect_params(), "adam")
    cross_entropy = gluon.loss.SoftmaxCrossEntropyLoss()
    for images, labels in gluon.data.DataLoader(gluon.data.ArrayDataset(*load(folder, "train")), batch_size=100):
        with autograd.record():
            loss = cross_entropy(network(images), labels)
        loss.backward()
        trainer.step(len(images))

    images, labels = load(folder, "t10k")
    print(f"accuracy {(network(images).argmax(axis=1) == labels).mean().asscalar():.3f}")


if __name__ == "__main__":
    main()
