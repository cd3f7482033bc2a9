"""Access logs in, people's sessions out. `reading.read_logs` is the pipeline."""

from pagekin.logs.pipeline import read_logs
from pagekin.logs.traffic import Traffic

__all__ = ["Traffic", "read_logs"]
