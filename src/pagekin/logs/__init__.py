"""Access logs in, people's sessions out. `pipeline.read_logs` names the stages."""

from pagekin.logs.pipeline import read_logs
from pagekin.logs.traffic import Traffic

__all__ = ["Traffic", "read_logs"]
