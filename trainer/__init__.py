"""Photos to a run folder. Torch is imported only where it is needed."""

import os

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read once, as the hub client loads
