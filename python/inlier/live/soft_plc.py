"""A built-in plant, with the logic that a PLC needs for a live link. It knows no protocol."""

import json
import math

from inlier import _native

WATCHDOG_STEPS = 3


class SoftPlc:
    """Clients write the `writable` tags, the operator Enable, and advance() the rest."""

    def __init__(self, env: str, seed: int) -> None:
        self._plant = _native.SimulatedPlant(env, seed)
        spec = json.loads(self._plant.spec())
        self.inputs = [column["name"] for column in spec["observations"] + spec["disturbances"]]
        self._bounds = {each["name"]: (each["low"], each["high"]) for each in spec["actions"]}
        self.actions = list(self._bounds)
        self.writable = [*(f"{name}.Command" for name in self.actions), "Active", "Heartbeat"]
        self.tags: dict[str, float] = dict.fromkeys([*self.writable, "Enable"], 0)
        self._is_remote = False
        self._beat, self._silent_steps = 0.0, 0
        self._measure([], 0)

    def advance(self) -> None:
        tags = self.tags
        self._silent_steps = self._silent_steps + 1 if tags["Heartbeat"] == self._beat else 0
        self._beat = tags["Heartbeat"]
        if self._silent_steps >= WATCHDOG_STEPS:
            tags["Active"] = 0
        commands = [tags[f"{name}.Command"] for name in self.actions]
        was_remote = self._is_remote
        self._is_remote = all([tags["Enable"], tags["Active"], *map(math.isfinite, commands)])
        if was_remote and not self._is_remote:
            self._plant.restart_controller()  # Its integral has wound up meanwhile.
            applied = self._plant.own_action()
        elif self._is_remote:
            bounds = zip(commands, self._bounds.values(), strict=True)
            applied = [min(max(command, low), high) for command, (low, high) in bounds]
        else:
            applied = [tags[f"{name}.Base"] for name in self.actions]
        self._plant.step(applied)
        self._measure(applied, tags["Step"] + 1)

    def _measure(self, applied: list[float], step: float) -> None:
        self.tags.update(zip(self.inputs, self._plant.readings(), strict=True))
        base = self._plant.own_action()
        for name, own, now in zip(
            self.actions, base, applied if self._is_remote else base, strict=True
        ):
            self.tags |= {f"{name}.Base": own, f"{name}.Applied": now}
        self.tags["Step"] = step
