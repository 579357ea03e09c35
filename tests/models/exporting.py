import pytest


def to_onnx(*arguments, **options):
    """Export a model, or skip the test: skl2onnx does not import beside every scikit-learn."""
    return pytest.importorskip("skl2onnx", exc_type=ImportError).to_onnx(*arguments, **options)
