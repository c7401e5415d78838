"""The link file: a server, and where each of the plant's signals is on it."""

import importlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from inlier import InputError, _native
from inlier.live.options import Object, parse, refuse_unknown
from inlier.live.transport import Signal, TimedSignal, Transport

PACKAGES = {"opcua": "asyncua", "modbus": "pymodbus", "mqtt": "paho-mqtt"}
STALE_STEPS = 3
INTERVAL_TOLERANCE = 0.02  # A run's interval is measured from its logs' times.


@dataclass
class _File:
    inputs: Object
    actions: Object
    opcua: Object | None = None
    modbus: Object | None = None
    mqtt: Object | None = None
    interval: float | None = None
    timeout: float | None = None
    enable: str | Object | None = None
    active: str | Object | None = None
    heartbeat: str | Object | None = None
    pulse: str | Object | None = None
    simulation_step: str | Object | None = None


@dataclass
class _Action:
    applied: str | Object
    command: str | Object | None = None
    base: str | Object | None = None


@dataclass
class Link:
    """Its lists are in the supervisor's order. What the duty does not use is empty."""

    server: Transport[Any]
    interval: float
    timeout: float
    inputs: list[Signal | float]
    applied: list[Signal]
    base: list[Signal]
    commands: list[Signal]
    enable: Signal | None
    active: Signal | None
    heartbeat: Signal | None
    pulse: Signal | None
    simulation_step: Signal | None

    def reads(self) -> list[Signal]:
        # A simulator counts a step once its values are out, so the count is read before them.
        every = [self.simulation_step, *self.inputs, *self.applied, *self.base]
        return [each for each in (*every, self.pulse, self.enable) if isinstance(each, Signal)]

    def writes(self) -> list[Signal]:
        return [each for each in (*self.commands, self.active, self.heartbeat) if each]

    def scan(self, values: Mapping[Signal, float]) -> _native.Scan:
        return _native.Scan(
            [values[each] if isinstance(each, Signal) else each for each in self.inputs],
            [values[signal] for signal in self.applied],
            [values[signal] for signal in self.base],
            values[self.enable] if self.enable else 0,
            values[self.pulse] if self.pulse else None,
        )


def import_protocol(name: str, module: str) -> ModuleType:
    try:
        return importlib.import_module(f"inlier.live.{module}")
    except ImportError as error:
        raise InputError(f"{name}: {error}. Run: pip install --upgrade {PACKAGES[name]}") from None


def read_link(file: Path, columns: Object, duty: str, setpoints: dict[str, float]) -> Link:
    """`columns` is as prepare_live gives it. `duty` is "--control", "--plan", or "" for shadow."""
    given = json.loads(_native.read_json(file))
    try:
        return _Reader(given, file.parent, duty).link(columns, setpoints)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


class _Reader:
    def __init__(self, given: object, folder: Path, duty: str) -> None:
        self._file = parse(_File, given, "", folder)
        self._folder = folder
        self._duty = duty
        named = [name for name in PACKAGES if getattr(self._file, name) is not None]
        if len(named) != 1:
            raise InputError("name the server under exactly one of opcua, modbus and mqtt.")
        self._protocol = import_protocol(named[0], named[0])
        self._server = parse(self._protocol.Server, getattr(self._file, named[0]), named[0], folder)
        self._interval = 0.0

    def link(self, columns: Object, setpoints: dict[str, float]) -> Link:
        file, acts = self._file, bool(self._duty)
        self._interval = interval = _interval(file.interval, columns["interval"])
        timeout = interval / 2 if file.timeout is None else file.timeout
        if not 0 < timeout < interval:
            raise InputError(f"timeout: give seconds above 0 and below the interval, {interval:g}.")
        applied, base, commands = self._actions(columns["actions"])
        link = Link(
            self._server,
            interval,
            timeout,
            self._inputs(columns, setpoints),
            applied,
            base,
            commands,
            self._if_needed(file.enable, "enable", acts),
            self._if_needed(file.active, "active", acts, (0, 1)),
            self._if_needed(
                file.heartbeat, "heartbeat", acts, (0, _native.Supervisor.MOST_HEARTBEAT)
            ),
            self._if_needed(file.pulse, "pulse", file.pulse is not None),
            self._if_needed(
                file.simulation_step, "simulation_step", file.simulation_step is not None
            ),
        )
        _refuse_shared_places(link)
        return link

    def _inputs(self, columns: Object, setpoints: dict[str, float]) -> list[Signal | float]:
        mapped = self._file.inputs
        names = [column["name"] for column in columns["inputs"]]
        refuse_unknown(mapped, list(dict.fromkeys(names + columns["setpoints"])), "inputs")
        inputs: list[Signal | float] = []
        for name in names:
            is_setpoint = name in columns["setpoints"]
            if name in mapped and name in setpoints:
                raise InputError(f"inputs.{name} is also given by --setpoint. Keep one.")
            if name in mapped:
                inputs.append(self._signal(mapped[name], f"inputs.{name}", not is_setpoint))
            elif name in setpoints:
                inputs.append(setpoints[name])
            else:
                other_way = f", or give --setpoint {name}=VALUE" if is_setpoint else ""
                raise InputError(f"inputs.{name} is missing. Say where it is{other_way}.")
        return inputs

    def _actions(self, columns: list[Object]) -> tuple[list[Signal], list[Signal], list[Signal]]:
        refuse_unknown(self._file.actions, [column["name"] for column in columns], "actions")
        applied, base, commands = [], [], []
        for column in columns:
            key, bounds = f"actions.{column['name']}", (column["min"], column["max"])
            action = parse(_Action, self._file.actions.get(column["name"], {}), key, self._folder)
            applied.append(self._signal(action.applied, f"{key}.applied"))
            base.append(self._if_needed(action.base, f"{key}.base", self._duty == "--plan"))
            commands.append(
                self._if_needed(action.command, f"{key}.command", bool(self._duty), bounds)
            )
        return applied, list(filter(None, base)), list(filter(None, commands))

    def _if_needed(
        self, given: object, key: str, needed: bool, span: tuple[float, float] = (0, 0)
    ) -> Signal | None:
        if given is None:
            if needed:
                raise InputError(f"{key} is missing, and {self._duty} needs it. Say where it is.")
            return None
        signal = self._signal(given, key)  # Even if unused: a fault then shows in shadow.
        signal.span = span
        return signal if needed else None

    def _signal(self, given: object, key: str, is_measured: bool = False) -> Signal:
        if isinstance(given, str) and self._protocol.ADDRESS_KEY:
            given = {self._protocol.ADDRESS_KEY: given}
        signal: Signal = parse(self._protocol.Signal, given, key, self._folder)
        signal.key = key
        if isinstance(signal, TimedSignal) and signal.max_age != "any":
            expires = is_measured or self._protocol.ALL_EXPIRE
            signal.expiry = signal.max_age or (
                STALE_STEPS * self._interval if expires else math.inf
            )
        return signal


def _interval(given: float | None, learned: float) -> float:
    if given is None and not learned:
        raise InputError("interval is missing, and no log's times tell it. Give seconds a step.")
    if given is None:
        return learned
    if given <= 0:
        raise InputError("interval: give seconds above 0.")
    if learned and abs(given / learned - 1) > INTERVAL_TOLERANCE:
        raise InputError(
            f"interval: it is {given:g} s, and the run's steps are {learned:g} s. Remove the key, "
            "or learn from logs of that interval."
        )
    return given


def _refuse_shared_places(link: Link) -> None:
    # Only a command may be its own read-back, for a device that has no other.
    own = dict(zip(link.commands, link.applied, strict=False))
    for written in link.writes():
        for other in (*link.reads(), *link.writes()):
            if other not in (written, own.get(written)) and written.places() & other.places():
                raise InputError(f"{written.key} would write over {other.key}. Give each its own.")
    for base in link.base:
        for applied in link.applied:
            # MQTT's places are topics, of which two signals may read different fields.
            same_field = getattr(base, "field", None) == getattr(applied, "field", None)
            if base.places() & applied.places() and same_field:
                raise InputError(
                    f"{base.key} is {applied.key}, so the plan's rows would add up. Name what "
                    "today's controller asks for."
                )
