import pytest

from tests.readers.fuzz import check


@pytest.mark.parametrize("start", range(0, 400, 100))
def test_damaged_files_end_in_points_or_a_message(tmp_path, start):
    read = [check(seed, tmp_path) for seed in range(start, start + 100)]
    assert any(read) and not all(read)
