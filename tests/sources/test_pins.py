import pytest

from kit.trees import write_tree
from unfluid.sources.pins import PinFinder


@pytest.mark.parametrize(
    ("name", "content", "version", "is_fluid_era"),
    [
        ("requirements.txt", "numpy\npaddlepaddle==1.8.5  # last\n", "1.8.5", True),
        ("requirements.txt", "paddlepaddle==1.8.5\r\n".encode("utf-16"), "1.8.5", True),
        ("requirements-gpu.txt", "PaddlePaddle_GPU == 1.7.1.post107 ; os_name == 'posix'", "1.7.1", True),
        ("requirements/train.txt", "paddlepaddle~=1.6.0", "1.6", True),
        ("requirements.txt", "paddlepaddle==1.7.*", "1.7", True),
        ("requirements.txt", "paddlepaddle==2.0.0b0", "2.0.0b0", True),
        ("requirements.txt", "paddlepaddle==2.0.0-beta0", "2.0.0b0", True),
        ("requirements.txt", "paddlepaddle==2.0.0-rc1 -i mirror", "2.0.0rc1", True),
        ("requirements.txt", "paddlepaddle==v1.8.5", "1.8.5", True),
        ("requirements.txt", "paddlepaddle @ file:///w/paddlepaddle-1.7.1-cp37-cp37m-win_amd64.whl#a=b", "1.7.1", True),
        ("requirements.txt", "./paddlepaddle_gpu-1.8.5.post97-cp37-cp37m-linux_x86_64.whl", "1.8.5", True),
        ("requirements.txt", "paddlepaddle>=1.6,<2", None, True),
        ("requirements.txt", "paddlepaddle>=1.6", None, False),
        ("requirements.txt", "paddlepaddle==2.6.1", "2.6.1", False),
        ("setup.py", "setup(install_requires=['six', 'paddlepaddle==1.8.3'])", "1.8.3", True),
        ("pyproject.toml", '[project]\ndependencies = ["paddlepaddle (==1.8.3)"]', "1.8.3", True),
        ("pyproject.toml", '[tool.poetry.dependencies]\npaddlepaddle = "^1.8"', None, True),
        ("Pipfile", 'paddlepaddle = {version = "==1.8.4"}', "1.8.4", True),
        ("environment.yml", "dependencies:\n  - paddlepaddle=1.6.3", "1.6.3", True),
    ],
)
def test_forms_of_a_pin(tmp_path, name, content, version, is_fluid_era):
    write_tree({name: content}, tmp_path)
    (pin,) = PinFinder().nearest(tmp_path)
    assert (pin.version, pin.is_fluid_era) == (version, is_fluid_era)


def test_what_is_not_a_pin(tmp_path):
    lines = "# paddlepaddle==1.8.5\npaddlepaddle\npaddlehub==1.8.5\nmy-paddlepaddle==1.0\npaddlepaddle==1.x.y\n"
    nightly = "paddlepaddle-gpu==0.0.0.post112\n"
    write_tree({"requirements.txt": lines + nightly, ".git/HEAD": ""}, tmp_path)
    assert PinFinder().nearest(tmp_path) == []


def test_the_nearest_pin_in_the_repository_decides(tmp_path):
    pins = {"": "1.6.1", "repo": "1.7.1", "repo/a": "1.8.3", "repo/both": "1.8.3\npaddlepaddle-gpu==1.7.1"}
    write_tree({f"./{name}/requirements.txt": f"paddlepaddle=={pin}" for name, pin in pins.items()}, tmp_path)
    write_tree({"other/.git/HEAD": ""}, tmp_path)
    folders = ["repo/a/deep", "repo/b", "repo/both", "other", "repo/env/site-packages/hub"]
    found = [PinFinder().deciding_pin(tmp_path / folder) for folder in folders]
    assert [pin and pin.version for pin in found] == ["1.8.3", "1.7.1", None, None, None]
