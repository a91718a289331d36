import pytest

from pyncut import _core


@pytest.fixture(params=_core.simd_paths())
def simd(request):
    """Run the test once on each instruction set that this processor has."""
    earlier = _core.simd_path()
    _core.select_simd_path(request.param)
    yield request.param
    _core.select_simd_path(earlier)
