import sys

import array_api_strict
import numpy as np
import pytest
from support import TORCH_DEVICES, make_random_links, make_random_similarity

import microbelink as ml
from microbelink.core.backend import to_device, to_numpy


def test_to_device_without_pytorch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    array = np.eye(2)
    assert to_device(array, "cpu") is array
    with pytest.raises(ml.InputError, match=r'pip install "\.\[neural\]"'):
        to_device(array, "cuda")


def test_to_device_copies_and_keeps_dtype():
    torch = pytest.importorskip("torch")
    array = np.arange(6, dtype=np.float32).reshape(2, 3)[::-1]
    tensor = to_device(array, "torch:cpu")
    assert tensor.dtype == torch.float32
    tensor += 1
    np.testing.assert_array_equal(to_numpy(tensor), array + 1)


@pytest.mark.parametrize("model", [ml.MNNMDA, ml.BMCMDA])
def test_check_params_raises_for_missing_gpu(model):
    pytest.importorskip("torch")
    with pytest.raises(ml.InputError, match=r"'cuda:99'`: PyTorch finds \d+ GPU"):
        model(device="cuda:99").check_params()


@pytest.mark.parametrize("device", ["gpu", "cuda:", "", None, 0])
def test_to_device_raises_for_unknown_device(device):
    with pytest.raises(ml.InputError, match="Choose cpu, cuda"):
        to_device(np.eye(2), device)


@pytest.fixture(params=["array-api-strict", "torch:cpu off the default device", *TORCH_DEVICES])
def device(request, monkeypatch):
    """Yield a non-default device, on which a misplaced array fails as it would on a GPU."""
    if request.param == "array-api-strict":
        other_device = array_api_strict.Device("device1")
        for module in ("core.backend", "similarity.gip", "models.bmcmda"):
            monkeypatch.setattr(
                f"microbelink.{module}.to_device",
                lambda array, device: (
                    array
                    if device == "cpu"
                    else array_api_strict.asarray(array, device=other_device)
                ),
            )
        cpu_device = array_api_strict.Device("CPU_DEVICE")
        array_type = type(array_api_strict.zeros(1))
        monkeypatch.setattr(
            array_type, "cpu", lambda self: self.to_device(cpu_device), raising=False
        )
        yield request.param
        return
    torch = pytest.importorskip("torch")
    name, _, remark = request.param.partition(" ")
    with torch.device("meta" if remark else "cpu"):
        yield name


@pytest.mark.parametrize(
    ("model", "settings", "tolerance"),
    [
        (ml.MNNMDA, {}, 1e-10),
        (ml.MNNMDA, {"beta": 1, "tol1": 2e-3, "tol2": 1e-5}, 1e-10),
        (ml.MNNMDA, {"stop": "optimum"}, 1e-8),
        (ml.BMCMDA, {"max_iterations": 3}, 1e-3),
        (ml.BMCMDA, {"stop": "optimum", "rank_ratio": 0.001}, 1e-5),
    ],
)
@pytest.mark.parametrize("shape", [(8, 20), (14, 6)], ids=["wide", "tall"])
def test_scores_match_numpy_on_other_backends(device, model, settings, tolerance, shape):
    similarity = make_random_similarity(0, shape[0])
    data = ml.load(make_random_links(4, *shape), disease_similarity=similarity)
    expected, actual = (
        model(device=name, **settings).fit(data).scores_ for name in ("cpu", device)
    )
    assert np.ptp(expected.to_numpy()) > 10 * tolerance
    np.testing.assert_allclose(actual, expected, atol=tolerance, rtol=0)
