"""The ONNX models, the function block and the FMU behind one interface, each run by software that
shares nothing with inlier.

`step(readings)` acts, and `step(readings, manual)` watches. Both return the actions and alarms.
"""

import math

import fmpy
import numpy as np
import onnxruntime
from fmpy.fmi2 import FMU2Slave

from tests.support.program import inlier
from tests.support.structured_text import FunctionBlock


def onnx_session(file):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(file, options)


class OnnxPort:
    option, suffix = "--onnx", ".onnx"

    def __init__(self, file):
        self.acts, self.watches = map(onnx_session, (file, file.with_suffix(".observe.onnx")))
        self.real = {"tensor(float)": np.float32, "tensor(double)": np.float64}[
            self.acts.get_inputs()[0].type
        ]
        self.restart()

    def restart(self):
        self.state = np.zeros((1, self.acts.get_inputs()[1].shape[1]), np.float32)

    def saved(self):
        return self.state

    def restore(self, saved):
        self.state = saved

    def step(self, readings, manual=None):
        given = {"observation": np.array([readings], self.real), "state": self.state}
        if manual is None:
            (actions,), alarms, self.state = self.acts.run(
                ["action", "alarms", "next_state"], given
            )
            return actions, alarms.item()
        given["action"] = np.array([manual], self.real)
        alarms, self.state = self.watches.run(["alarms", "next_state"], given)
        return manual, alarms.item()


class BlockPort:
    option, suffix = "--structured-text", ".st"

    def __init__(self, file):
        self.block = FunctionBlock(file)
        self.names = {it: self.block.names(it + "_") for it in ("in", "ok", "manual", "out")}

    def restart(self):
        self.block.values.restart = True

    def saved(self):
        return list(self.block.values.state), self.block.values.restart

    def restore(self, saved):
        self.block.values.state[:], self.block.values.restart = saved

    def step(self, readings, manual=None):
        """A NaN is given as a PLC would give it: as a plausible value of bad quality."""
        inputs = {"automatic": manual is None}
        for value, name, ok in zip(readings, self.names["in"], self.names["ok"], strict=True):
            inputs |= {ok: False} if math.isnan(value) else {ok: True, name: value}
        if manual is not None:
            inputs |= dict(zip(self.names["manual"], manual, strict=True))
        values = self.block(**inputs)
        values.restart = False
        return [getattr(values, name) for name in self.names["out"]], values.alarms


class Fmu:
    """An instance, started with these values."""

    def __init__(self, file, **starts):
        self.description = fmpy.read_model_description(file)
        self.variables = {it.name: it for it in self.description.modelVariables}
        folder = file.with_suffix(".unpacked")
        self.slave = FMU2Slave(
            guid=self.description.guid,
            unzipDirectory=folder if folder.exists() else fmpy.extract(file, folder),
            modelIdentifier=self.description.coSimulation.modelIdentifier,
        )
        self.slave.instantiate()
        self.restart(**starts)

    def restart(self, **starts):
        self.slave.reset()
        self.slave.setupExperiment(startTime=0)
        self.set(starts)
        self.slave.enterInitializationMode()
        self.slave.exitInitializationMode()
        self.time = 0

    def set(self, values):
        for name, value in values.items():
            variable = self.variables[name]
            getattr(self.slave, f"set{variable.type}")([variable.valueReference], [value])

    def __getitem__(self, name):
        variable = self.variables[name]
        return getattr(self.slave, f"get{variable.type}")([variable.valueReference])[0]

    def reals(self, causality):
        return [
            k for k, v in self.variables.items() if (v.type, v.causality) == ("Real", causality)
        ]

    def advance(self, share=1):
        """By that share of the interval, which is the last variable."""
        seconds = share * self[next(reversed(self.variables))]
        self.slave.doStep(self.time, seconds)
        self.time += seconds


class FmuPort(Fmu):
    option, suffix = "--fmu", ".fmu"

    def saved(self):
        return self.slave.getFMUstate(), self.time

    def restore(self, saved):
        state, self.time = saved
        self.slave.setFMUstate(state)
        self.slave.freeFMUstate(state)

    def step(self, readings, manual=None):
        automatic, alarms, _ = list(self.variables)[-3:]
        values = [*readings, *([] if manual is None else manual)]
        self.set(dict(zip(self.reals("input"), values, strict=False)) | {automatic: manual is None})
        self.advance()
        return [self[name] for name in self.reals("output")], self[alarms]


PORTS = {"onnx": OnnxPort, "structured-text": BlockPort, "fmu": FmuPort}
_opened = {}


def opened(target, folder, scratch):
    """The port after a restart, and its file. Each is exported and compiled once."""
    if (target, folder) not in _opened:
        port = PORTS[target]
        file = scratch / f"policy{port.suffix}"
        inlier("export", folder, port.option, file, "--force")
        _opened[target, folder] = port(file), file
    _opened[target, folder][0].restart()
    return _opened[target, folder]
