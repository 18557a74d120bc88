"""Lightning itself. The checks share one test, because building its environment takes most of the time."""

import json
import re

import pytest

ENVIRONMENT = "environment: {dependencies: [python=3.12, pytorch-cpu, lightning, tensorboard]}"

ON_TWO_DEVICES = """
    import lightning, torch

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(1, 1)

        def training_step(self, batch, _):
            return self.layer(batch).sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    trainer = lightning.Trainer(accelerator="cpu", devices=2, strategy="ddp", max_steps=1, logger=False,
                                enable_checkpointing=False, enable_progress_bar=False)
    trainer.fit(Model(), torch.utils.data.DataLoader(torch.ones(4, 1)))
    print(f"rank {trainer.global_rank} of {trainer.world_size}")
    """

# It reports on a file of its own what Lightning has in memory, and what TensorBoard's reader finds.
LOGS_METRICS = """
    import json, os, lightning, torch
    from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    class Model(lightning.LightningModule):
        def __init__(self, lr):
            super().__init__()
            self.save_hyperparameters()
            self.layer = torch.nn.Linear(1, 1)

        def training_step(self, batch, _):
            loss = (self.layer(batch) - 3 * batch).square().mean()
            self.log("train/loss", loss, prog_bar=True)
            return loss

        def validation_step(self, batch, _):
            self.log("val_loss", (self.layer(batch) - 3 * batch).square().mean(), prog_bar=True)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), self.hparams.lr)

    lightning.seed_everything(1)
    logger = {"csv": CSVLogger, "tensorboard": TensorBoardLogger}[os.environ["logger"]](".")
    trainer = lightning.Trainer(accelerator="cpu", max_epochs=4, logger=logger, log_every_n_steps=1)
    data = torch.utils.data.DataLoader(torch.randn(40, 1), batch_size=8)
    trainer.fit(Model(float(os.environ["lr"])), data, data)
    events = EventAccumulator(logger.log_dir).Reload()
    json.dump({"last": {name: value.item() for name, value in trainer.callback_metrics.items()},
               "events": {tag: [[event.step, event.value] for event in events.Scalars(tag)]
                          for tag in events.Tags()["scalars"]}}, open("truth", "w"))
    """


def check_a_process_for_each_device(lab):
    lab.write({"train.py": ON_TWO_DEVICES})
    log = lab.run("entrypoint: python train.py\njob: {general: [gres=gpu:2, mem=3G], env: [GLOO_SOCKET_IFNAME=lo]}\n"
                  + ENVIRONMENT)
    assert sorted(re.findall(r"rank \d of \d", log)) == ["rank 0 of 2", "rank 1 of 2"]


def check_results_of_both_loggers(lab):
    lab.write({"train.py": LOGS_METRICS})
    lab.run(f"entrypoint: python train.py\njob: {{general: [mem=3G]}}\n{ENVIRONMENT}",
            "--sweep", "logger=csv,tensorboard", "--sweep", "lr=0.01,0.9")
    rows = lab.json("results", "--plot", "train/loss")
    truths = [json.loads(lab.jsub("cat", "-j", row["id"], "truth").stdout) for row in rows]
    best = lab.json("results", "--metric", "val_loss", "--best", "min")
    assert len(rows) == 4
    # Each cell with the CSV logger has computed the same as one with TensorBoard's.
    for row, lowest, truth, twin in zip(rows, best, truths, truths[2:] * 2):
        assert row["metrics"] == truth["last"] | {"epoch": 3, "step": 19}
        assert row["curve"] == twin["events"]["train/loss"] and len(row["curve"]) == 20
        assert lowest["metrics"] == {"val_loss": min(value for _, value in twin["events"]["val_loss"])}


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.frameworks
def test_lightning(conda_forge_lab):
    check_a_process_for_each_device(conda_forge_lab)
    check_results_of_both_loggers(conda_forge_lab)
