import pytest


def to_onnx(*arguments, **options):
    """Export a model, or skip the test: skl2onnx does not import beside every scikit-learn."""
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)
    # The oldest onnxruntime that is allowed runs this set of operators.
    return skl2onnx.to_onnx(*arguments, **{"target_opset": 18} | options)
