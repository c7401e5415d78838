"""Configs for the real logs."""

from tests.support.program import REAL_LOGS

REAL = {
    "two heaters": {
        "data": {
            "files": str(REAL_LOGS / "tclab_two_heaters.txt"),
            "observations": [
                {"name": f"T{i}", "column": f"Temperature {i} (degC)"} for i in (1, 2)
            ],
            "actions": [{"name": f"Q{i}", "column": f"Heater {i} (%)"} for i in (1, 2)],
        },
        "reward": "-abs(T1 - 40) - abs(T2 - 35)",
    },
    "pendulum": {
        "data": {
            "files": str(REAL_LOGS / "pendulum_energy_shaping.csv"),
            "observations": [{"name": "position", "angle": True}, "velocity"],
            "actions": ["torque"],
        },
        "reward": "-cos(position)",
    },
    "store": {
        "data": {
            "files": str(REAL_LOGS / "store_temperatures.csv"),
            "join": str(REAL_LOGS / "store_controls.csv"),
            "time": "Time",
            "observations": ["Tfre", "Tref", "Trtu"],
            "disturbances": ["weaTDryBul", "pi_e"],
            "actions": ["uFreCool", "uRef", "uCool", "uHeat"],
        },
        "reward": "-pi_e * (uFreCool + uRef + uCool) - abs(next_Tref - 3)",
    },
}
