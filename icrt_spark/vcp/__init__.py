"""Virtual Citation Proximity: a Siamese model of how close two texts would be cited."""

import os
import sys

# OpenMP reads this once, when torch is imported. Its threads otherwise wait for each other by
# spinning, and with one on every core, a busy JVM beside them makes an epoch twenty times as long.
if "torch" not in sys.modules:
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
