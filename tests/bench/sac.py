"""One SAC step and update on the pendulum, beside RLtools, Stable-Baselines3 and LibTorch."""

import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from stable_baselines3 import SAC

from tests.bench.rltools_peer import rltools
from tests.bench.timing import BIN, interleaved, measured, microseconds, row

SHAPES = {"small": (64, 100, 4000), "large": (256, 256, 150)}


def stable_baselines(width, batch):
    agent = SAC(
        "MlpPolicy",
        "Pendulum-v1",
        batch_size=batch,
        policy_kwargs={"net_arch": [width, width]},
        device="cpu",
    )
    agent.learn(batch + 10)
    return lambda: microseconds(lambda: agent.learn(20, reset_num_timesteps=False), 2) / 20


def compare_shape(shape):
    width, batch, steps = SHAPES[shape]
    peaks = []

    def ours(*arguments):
        result = measured(BIN / "sac_bench", "update", width, batch, *arguments)
        if arguments == ("fused", 1):
            peaks.append(result["peak_flops"])
        return result["us"]

    def while_busy(threads):
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                return ours("fused", threads)
            finally:
                busy.kill()

    def side_by_side():
        """Two separate one-thread runs at once: the most that a second thread could give."""
        with ThreadPoolExecutor(2) as pool:
            return 1 / sum(1 / time for time in pool.map(lambda _: ours("fused", "1"), range(2)))

    contenders = {
        "side by side": side_by_side,
        "one": lambda: ours("fused", 1),
        "RLtools": lambda: rltools(shape, steps)["us"],
        "float32": lambda: ours("float32", 1),
        "two": lambda: ours("fused", 2),
        "our LibTorch backend": lambda: ours("torch", 1),
        "Stable-Baselines3": stable_baselines(width, batch),
        "one, busy": lambda: while_busy(1),
        "two, busy": lambda: while_busy(2),
    }
    if platform.machine() == "x86_64":
        contenders["AVX2"] = lambda: ours("fused", 1, "AVX2")
        contenders["RLtools, AVX2"] = lambda: rltools(shape, steps, avx2=True)["us"]
    times = interleaved(contenders)

    work = f"SAC update, {width} x {width}, batch {batch}"
    limit = 16 * 2 * batch * width * width / median(peaks) * 1e6
    share = f"{limit / median(times['float32']):.0%} of the float32 limit "
    share += f"({median(peaks) / 1e9:.0f} GFLOP/s)"
    yield row(work, "RLtools", times["one"], times["RLtools"])
    yield row(f"{work}, float32 alone", "RLtools", times["float32"], times["RLtools"], share)
    for peer in ("our LibTorch backend", "Stable-Baselines3"):
        yield row(work, peer, times["one"], times[peer])
    if "AVX2" in times:
        yield row(f"{work}, AVX2 alone", "RLtools, AVX2", times["AVX2"], times["RLtools, AVX2"])
    most = median(times["one"]) / median(times["side by side"])
    note = f"two separate runs at once give {most:.2f} on this machine"
    yield row(f"{work}, two threads", "our one thread", times["two"], times["one"], note)
    yield row(
        f"{work}, two threads, a core busy",
        "our one thread",
        times["two, busy"],
        times["one, busy"],
    )


def compare():
    for shape in SHAPES:
        yield from compare_shape(shape)
