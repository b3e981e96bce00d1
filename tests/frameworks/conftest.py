import os

import pytest

# Or Ultralytics looks for a network, and for updates, when it is imported.
os.environ["YOLO_OFFLINE"] = "true"
os.environ["YOLO_AUTOINSTALL"] = "false"


@pytest.fixture(scope="session", autouse=True)
def _settings_apart_from_the_users(tmp_path_factory):
    os.environ["YOLO_CONFIG_DIR"] = str(tmp_path_factory.mktemp("yolo"))
