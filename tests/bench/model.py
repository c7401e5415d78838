"""The paper's LSTM-50 on a window of 4, beside PyTorch."""

from statistics import median

import torch
from torch import nn

from tests.bench.timing import BIN, interleaved, measured, microseconds, row

BATCH = 256
# Three steps multiply the 54 joined inputs by 200 gates, and the first only its own 4.
FORWARD_FLOPS = 2 * 200 * (3 * 54 + 4)


def pytorch_times(batch=BATCH):
    """Microseconds a sample, in training and in a rollout."""
    lstm, head = nn.LSTM(4, 50, batch_first=True), nn.Linear(50, 2)
    optimiser = torch.optim.Adam([*lstm.parameters(), *head.parameters()], fused=True)
    windows, targets = torch.randn(batch, 4, 4), torch.randn(batch, 2)

    def predict():
        return head(lstm(windows)[1][0][0])

    def update():
        optimiser.zero_grad()
        nn.functional.mse_loss(predict(), targets).backward()
        optimiser.step()

    training = microseconds(update, 200) / batch
    with torch.inference_mode():
        return {"training": training, "rollout": microseconds(predict, 200) / batch}


def compare():
    runs = interleaved({"ours": lambda: measured(BIN / "model_bench"), "theirs": pytorch_times})
    peak = median(run["peak_flops"] for run in runs["ours"])
    for work, passes in (("training", 3), ("rollout", 1)):
        ours, theirs = ([run[work] for run in side] for side in runs.values())
        share = passes * FORWARD_FLOPS / (median(ours) * 1e-6) / peak
        yield row(
            f"LSTM-50 {work}, a sample, batch {BATCH}",
            "PyTorch",
            ours,
            theirs,
            f"{share:.0%} of the float32 peak",
        )
