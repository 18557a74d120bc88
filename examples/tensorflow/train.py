"""Trains a linear classifier on Fashion-MNIST, with one TensorFlow worker for each of Slurm's tasks."""

import gzip
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import tensorflow as tf

BATCH = 200


def read(path: Path, offset: int) -> tf.Tensor:
    return tf.constant(np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=offset))


def load(folder: Path, part: str) -> tuple[tf.Tensor, tf.Tensor]:
    images = tf.reshape(read(folder / f"{part}-images-idx3-ubyte.gz", 16), (-1, 784))
    return tf.cast(images, tf.float32) / 255, tf.cast(read(folder / f"{part}-labels-idx1-ubyte.gz", 8), tf.int64)


def tasks_by_address() -> dict[str, int]:
    """The resolver would use the nodes' names, which need not resolve."""
    nodes = subprocess.check_output(["scontrol", "show", "node", os.environ["SLURM_JOB_NODELIST"]], text=True)
    return dict(Counter(re.findall(r"NodeAddr=(\S+)", nodes) * int(os.environ["SLURM_NTASKS_PER_NODE"])))


def main() -> None:
    tasks = tasks_by_address()
    # The resolver shares out GPUs even where there are none.
    resolver = tf.distribute.cluster_resolver.SlurmClusterResolver(
        port_base=int(os.environ["MASTER_PORT"]), tasks_per_node=tasks, gpus_per_node=max(tasks.values()),
        gpus_per_task=1, auto_set_gpu=False)
    strategy = tf.distribute.MultiWorkerMirroredStrategy(cluster_resolver=resolver)
    workers = strategy.num_replicas_in_sync
    with strategy.scope():
        weights = tf.Variable(tf.zeros((784, 10)), aggregation=tf.VariableAggregation.MEAN)

    def step(images: tf.Tensor, labels: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, tf.matmul(images, weights)))
        weights.assign_sub(0.2 * tape.gradient(loss, weights))

    train = tf.function(lambda images, labels: strategy.run(step, (images, labels)))
    folder = Path(sys.argv[1])
    share = tf.data.Dataset.from_tensor_slices(load(folder, "train")).shard(workers, resolver.task_id)
    for batch in share.batch(BATCH).take(60_000 // workers // BATCH).repeat(3):
        train(*batch)

    images, labels = load(folder, "t10k")
    accuracy = np.mean(tf.argmax(tf.matmul(images, weights), 1) == labels)
    print(f"worker {resolver.task_id} of {workers} on {os.environ['SLURMD_NODENAME']}: accuracy {accuracy:.3f}")


if __name__ == "__main__":
    main()
