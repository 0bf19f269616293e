"""Runs Log Detective's Drain extractor on each log named. Its packages must be on the path."""

import gzip
import logging
import sys
import time
from pathlib import Path
from types import SimpleNamespace

# The extractor takes only a logger from its settings, which would load a whole model server.
sys.modules["logdetective.config"] = SimpleNamespace(LOG=logging.getLogger("logdetective"))

from logdetective.extractors import DrainExtractor  # noqa: E402

texts = [gzip.decompress(Path(path).read_bytes()) for path in sys.argv[1:]]
started = time.process_time()
for text in texts:
    DrainExtractor()(text.decode(errors="replace"))
print(sum(map(len, texts)) / (time.process_time() - started))
