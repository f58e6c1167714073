"""Which numbers of a printed line count, and when two lines agree."""

import pytest

from unfluid.verify.comparing.numbers import numbers_in
from unfluid.verify.comparing.printed import compare_lines
from unfluid.verify.probe.events import PrintedEvent


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("epoch 3/10, loss=0.25, lr:1e-05, acc1 -.5.", "3 10 0.25 1e-05 -.5"),
        ("2020-07-01 12:30:59,123 INFO loss/train: 0.5 eta 1:02:03", "0.5"),
        ("Wed Jul  1 12:30:59 2020 step 7", "7"),
        ("saved to /tmp/run1/7/model and ./out/3, logs/a/5 and epoch_2/4.pdparams", ""),
        ("Paddle 1.8.5 fc_0.w_0 float32 <object at 0x7f3a>", ""),
        ("cost 2.5 in 0.31s, 12 ms, 450.2 images/s, 3 steps", "2.5 3"),
        ("[array([0.5, nan], dtype=float32), np.float32(-inf)] info", "0.5 nan -inf"),
        ("max 3.5 min 1.5", "3.5 1.5"),
        ("array([1, 2, ..., 9], shape=(2000,))", "1 2 9"),
        ("损失为0.75，第3轮", "0.75 3"),
        ("\x1b[32m5\x1b[0m", "5"),
    ],
)
def test_the_numbers_that_count(text, expected):
    assert [number.text for number in numbers_in(text)] == expected.split()


def agree(original, new, is_whole=True):
    events = [[PrintedEvent([], text) for text in side] for side in (original, new)]
    return all(each.agrees for each in compare_lines("printed", "prints", *events, is_whole=is_whole))


@pytest.mark.parametrize(
    ("original", "new", "expected"),
    [
        (["loss 0.9"], ["cost: 0.8999999761581421"], True),
        (["loss 0.125"], ["loss 0.126"], True),
        (["accuracy 0.9"], ["accuracy 0.8"], False),
        (["accuracy 0.34"] * 30, ["accuracy 0.34"] * 29 + ["accuracy 0.35"], True),
        (["accuracy 0.34"] * 30, ["accuracy 0.35"] * 30, False),
        (["step 100000"], ["step 100001"], False),
        (["use_gpu: 0"], ["use_gpu: False"], True),
        (["converged True"], ["converged False"], False),
        (["rate 1e-05"], ["rate 1e-06"], False),
        (["[100.0 0.00001]"], ["[100.0 0.00003]"], True),
        (["[-inf 0.31]"], ["[-inf 0.97]"], False),
        (["[nan 100.0 0.00001]"], ["[nan 100.0 0.00003]"], True),
        (["40000000000.0 0.31"], ["40000000000.0 0.97"], False),
        (["a 1", "b 2"], ["b 2", "a 1"], False),
        (["a 1", "a 2"], ["a 1"], False),
        (["a 1"], ["a 1", "a 2"], False),
        (["a 1"], ["using 4 threads", "a 1"], True),
    ],
)
def test_when_lines_agree(original, new, expected):
    assert agree(original, new) is expected


def test_the_new_program_may_go_on_where_the_original_could_not():
    assert agree(["a 1"], ["a 1", "a 2"], is_whole=False)
