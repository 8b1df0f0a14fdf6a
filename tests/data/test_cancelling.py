import io

import pandas as pd
import psutil
import pytest

from traitlab.data.upload import Upload
from traitlab.parallel import Cancelled, Watcher, watching


def test_cancelling_ends_the_process_that_opens_a_workbook(tmp_path, monkeypatch):
    workbook, endless = io.BytesIO(), tmp_path / "endless.py"
    pd.DataFrame({"Poa": [1, 2]}).to_excel(workbook)
    endless.write_text("import time; time.sleep(100)")
    monkeypatch.setattr("traitlab.data.workbook_process.__file__", str(endless))
    watcher, before = Watcher(), set(psutil.Process().children())
    watcher.cancelled.set()
    with watching(watcher), pytest.raises(Cancelled):
        Upload("book.xlsx", workbook.getvalue()).previews()
    assert set(psutil.Process().children()) <= before
