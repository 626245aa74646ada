import gc
import os

import psutil
import pytest


@pytest.fixture(autouse=True)
def no_file_stays_open(tmp_path):
    """On Windows it could be neither moved nor saved again. No collection may hide that."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
        if os.name == "nt":
            for path in list(tmp_path.iterdir()):
                path.rename(path.with_name("moved")).rename(path)
        else:
            assert not [f.path for f in psutil.Process().open_files() if str(tmp_path) in f.path]
    finally:
        if was_collecting:
            gc.enable()
