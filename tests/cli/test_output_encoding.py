import io
import sys

import pytest

from semilatent.cli import main
from tests.storage.helpers import write_table


def test_names_that_the_output_cannot_encode_are_escaped(tmp_path, monkeypatch):
    table = write_table(tmp_path, "id,text\na,boat")
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    monkeypatch.setattr(sys, "argv", ["semilatent", "import", str(table), str(tmp_path / "é東")])
    with pytest.raises(SystemExit) as ended:
        main()
    output.seek(0)
    assert not ended.value.code and "é\\u6771" in output.read()
