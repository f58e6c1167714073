"""When a rewrite's outcome counts as the same as 1.8.5's."""

import numpy as np


def assert_same_outcome(new, old, is_random):
    assert_same(new["result"], old["result"], "result", is_random)
    if "parameters" not in old:
        return
    assert sorted(new["parameters"]) == sorted(old["parameters"]), "parameter names differ"
    for name, start in old["initial"].items():
        assert_same(new["initial"][name], start, f"initial value of {name}", is_random=len(set(start["values"])) > 1)
    if is_random:
        return
    assert_same(new["parameters"], old["parameters"], "parameters after the run")
    for name in {*new["gradients"], *old["gradients"]}:
        sides = [side["gradients"].get(name) for side in (new, old)]
        present = next(side for side in sides if side)
        missing = {**present, "values": [0] * len(present["values"])}
        assert_same(*(side or missing for side in sides), f"gradient of {name}")


def assert_same(new, old, what, is_random=False):
    if isinstance(old, dict) and "values" in old:
        assert isinstance(new, dict) and "values" in new, f"{what}: {new} is no array"
        for key in ("shape", "dtype", "lod"):
            assert new.get(key) == old.get(key), f"{what}: {key} is {new.get(key)}, 1.8.5 has {old.get(key)}"
        compare = _assert_same_distribution if is_random else _assert_close
        compare(np.array(new["values"], "float64"), np.array(old["values"], "float64"), what)
    elif isinstance(old, (dict, list)):
        assert type(new) is type(old) and len(new) == len(old), f"{what}: {str(new)[:300]} is not like {str(old)[:300]}"
        for key in old if isinstance(old, dict) else range(len(old)):
            assert_same(new[key], old[key], f"{what}[{key!r}]", is_random)
    elif isinstance(old, float):
        _assert_close(new, old, what)
    else:
        assert new == old, f"{what} is {new!r}, 1.8.5 has {old!r}"


def _assert_close(new, old, what):
    scale = np.abs(np.nan_to_num(old, posinf=0, neginf=0)).max(initial=1)
    np.testing.assert_allclose(new, old, rtol=1e-4, atol=2e-5 * min(scale, 10), err_msg=what)


def _assert_same_distribution(new, old, what):
    """Within six standard errors, so that chance does not fail a test. Few values prove nothing."""
    if old.size >= 20:
        error = 6 * max(old.std(), new.std()) * np.sqrt(2 / old.size) + 1e-6
        assert abs(new.mean() - old.mean()) <= error, f"{what}: mean {new.mean()}, 1.8.5 has {old.mean()}"
        assert abs(new.std() - old.std()) <= error * 0.75, f"{what}: deviation {new.std()}, 1.8.5 has {old.std()}"
