"""`StaticRNN`, `DynamicRNN` and `IfElse`, whose `with` blocks stay as they are written."""

from ....analysis.usage.lod import uses_lod
from ....analysis.usage.step_blocks import apis_in_step, may_get_nested_lod, steps_through_nested_lod
from ..engine import STATIC, Call, Decline, Example, Script, mapping

_LOOPS = "StaticRNN DynamicRNN While while_loop rnn dynamic_decode"
_UNFIT_FOR_STEPS = {
    # The backward pass of the `recurrent` operator fails on any inner block.
    "2.6": f"{_LOOPS} cond case switch_case Switch",
    # The gradients of these kernels need a LoD, which a loop does not save.
    "3": f"{_LOOPS} dynamic_lstm dynamic_lstmp dynamic_gru linear_chain_crf",
}
_RAGGED = '{"x": ragged(batch), "source": ragged(batch[::-1])}'
_LENGTHS = "([2, 4, 1, 4], [3], [6, 1], [1, 2, 3])"


def _check_step(call: Call) -> None:
    names = {f"fluid.layers.{name}" for name in _UNFIT_FOR_STEPS[call.target].split()}
    if unfit := apis_in_step(call.module, call.node) & names:
        raise Decline(
            f"its step calls `{min(unfit)}`, which Paddle {call.target} cannot train inside a loop. Move that call "
            "out of the block, or write the steps as a Python loop over a padded batch."
        )


def _trained(graph: str, feed: str, batches: str) -> Script:
    """Trains on the `outputs` of a graph, with a batch of another size at each step; then evaluates and exports it."""
    return Script(f"""
        rng = np.random.RandomState(0)

        def dense(x, size, act="tanh"):
            first = fluid.initializer.NumpyArrayInitializer(rng.normal(0, 0.6, [x.shape[-1], size]).astype("float32"))
            return layers.fc(x, size, len(x.shape) - 1, first, act=act)

        def normal(*shape):
            return rng.normal(size=shape).astype("float32")

        def ragged(lengths):
            return fluid.create_lod_tensor(normal(sum(lengths), 3), [lengths], fluid.CPUPlace())
        {graph}
        loss = layers.sums([layers.reduce_mean(layers.sin(out + 1)) for out in outputs])
        test = fluid.default_main_program().clone(for_test=True)
        fluid.optimizer.SGD(0.5).minimize(loss)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        feeds = [{feed} for batch in {batches}]
        result = [exe.run(feed=feed, fetch_list=[loss]) for feed in feeds * 2]
        result += exe.run(test, feeds[0], outputs, return_numpy=False)
        fluid.io.save_inference_model("model", list(feeds[0]), [loss], exe)
        served, _, targets = fluid.io.load_inference_model("model", exe)
        result += [exe.run(served, feed, targets) for feed in feeds]
    """)


@mapping(
    "layers.StaticRNN",
    Example(
        """
        rnn = layers.StaticRNN()
        steps = layers.transpose(seq, [1, 0, 2])
        with rnn.step():
            step = rnn.step_input(steps)
            before = rnn.memory(shape=[-1, 3], batch_ref=step, init_value=0.5)
            state = layers.fc([step, before], 3, act="tanh")
            rnn.update_memory(mem=before, var=state)
            rnn.step_output(state)
        rnn(), rnn().shape
        """
    ),
    Example(
        """
        rnn = layers.StaticRNN(name="returns")
        zeros = layers.fill_constant_batch_size_like(x, [1], "float32", 0.0, input_dim_idx=1)
        with rnn.step():
            later = rnn.memory(init=zeros)
            total = rnn.step_input(x) + later * rnn.step_input(pos)
            rnn.update_memory(later, total)
            rnn.output(total, later * v)
        rnn()
        """
    ),
    Example(
        """
        rnn = layers.StaticRNN()
        with rnn.step():
            rnn.output(layers.embedding(rnn.step_input(tokens), [10, 3]))
        rnn()
        """,
        {"tokens": "int64[5,2,1] in 0..10"},
        gradients=False,
    ),
    _trained(
        """
        x = fluid.data("x", [4, None, 3])
        steps = dense(x, 3)
        boot = dense(layers.reduce_mean(x, 0), 2)
        rnn = layers.StaticRNN()
        with rnn.step():
            step = rnn.step_input(steps)
            hidden, cell = rnn.memory(init=boot), rnn.memory(shape=[-1, 2], batch_ref=step)
            new_cell = cell * 0.5 + dense(layers.concat([step, hidden], 1), 2)
            new_hidden = layers.tanh(new_cell) * boot
            rnn.update_memory(hidden, new_hidden)
            rnn.update_memory(cell, new_cell)
            rnn.output(new_hidden, dense(new_hidden, 4))
        outputs = [rnn()[1]]
        """,
        '{"x": normal(4, batch, 3)}',
        "(3, 5, 1)",
    ),
    _trained(
        """
        x, source = (fluid.data(name, [None, 3], lod_level=1) for name in ("x", "source"))
        padded, lengths = layers.sequence_pad(dense(x, 3), layers.zeros([1], "float32"))
        steps, keys = layers.transpose(padded, [1, 0, 2]), dense(source, 2)
        boot = layers.sequence_last_step(keys)
        rnn = layers.StaticRNN()
        with rnn.step():
            step, hidden = rnn.step_input(steps), rnn.memory(init=boot)
            share = layers.sequence_softmax(dense(keys + layers.sequence_expand(hidden, keys), 1))
            state = dense(step, 2) + layers.sequence_pool(layers.elementwise_mul(keys, share, axis=0), "sum")
            rnn.update_memory(hidden, state)
            rnn.output(state)
        outputs = [layers.sequence_unpad(layers.transpose(rnn(), [1, 0, 2]), layers.reshape(lengths, [-1]))]
        """,
        _RAGGED,
        _LENGTHS,
    ),
    modes=STATIC,
)
def static_rnn(call: Call) -> str:
    """A class with the same methods, which builds a loop from the block."""
    _check_step(call)
    return f"support.{'StaticRNN' if call.target == '3' else 'StaticRecurrence'}(name=name)"


@mapping(
    "layers.DynamicRNN",
    Example(
        """
        rnn = layers.DynamicRNN()
        with rnn.block():
            word, number = rnn.step_input(words), rnn.step_input(word_ids)
            before = rnn.memory(shape=[3], value=0.5)
            state = layers.fc([word, layers.embedding(number, [10, 2]), before], 3, act="tanh")
            rnn.update_memory(ex_mem=before, new_mem=state)
            rnn.output(state, number)
        rnn()
        """
    ),
    Example(
        """
        rnn = layers.DynamicRNN()
        with rnn.block():
            word, own = rnn.step_input(words), rnn.static_input(rows)
            unsorted = rnn.memory(init=rows)
            state = layers.tanh(word - layers.reduce_mean(word, 0) + unsorted * own)
            rnn.update_memory(unsorted, state)
            rnn.output(state)
        layers.sequence_last_step(rnn())
        """,
        {"rows": "float32[3,6]"},
    ),
    Example(
        """
        rnn, frozen, unread = layers.DynamicRNN(), layers.assign(v), layers.fc(x, 2)
        frozen.stop_gradient = True
        with rnn.block():
            word, forgotten = rnn.step_input(words), rnn.memory(shape=[6])
            state = word * frozen
            rnn.update_memory(forgotten, state)
            rnn.output(state * layers.cast(layers.shape(unread)[1], "float32"))
        rnn()
        """
    ),
    _trained(
        """
        x, source = (fluid.data(name, [None, 3], lod_level=1) for name in ("x", "source"))
        steps, encoded = dense(x, 3), dense(source, 2)
        boot = dense(layers.sequence_last_step(encoded), 2)
        rnn = layers.DynamicRNN()
        with rnn.block():
            step, keys = rnn.step_input(steps), rnn.static_input(encoded)
            hidden, cell = rnn.memory(init=boot, need_reorder=True), rnn.memory(shape=[2])
            share = layers.sequence_softmax(dense(keys + layers.sequence_expand(hidden, keys), 1))
            context = layers.sequence_pool(layers.elementwise_mul(keys, layers.reshape(share, [-1]), axis=0), "sum")
            new_cell = cell * 0.5 + dense(layers.concat([step, context], 1), 2)
            new_hidden = layers.tanh(new_cell) + layers.sequence_pool(keys, "max")
            rnn.update_memory(hidden, new_hidden)
            rnn.update_memory(cell, new_cell)
            rnn.output(dense(new_hidden, 4))
        outputs = [rnn()]
        """,
        _RAGGED,
        _LENGTHS,
    ),
    modes=STATIC,
)
def dynamic_rnn(call: Call) -> str:
    """A class with the same methods. As in 1.8.5, each step has rows only for the sequences that have not ended."""
    if steps_through_nested_lod(call.module, call.node):
        raise Decline(
            "it steps through sequences of sequences, which has no successor. Compute on all inner sequences at once, "
            "outside the block, and step through the pooled results."
        )
    _check_step(call)
    if may_get_nested_lod(call.module):
        call.note("its inputs must have one LoD level; with two, building the program raises an error.")
    return f"support.{'DynamicRNN' if call.target == '3' else 'DynamicRecurrence'}(name=name)"


@mapping(
    "layers.IfElse",
    Example(
        """
        choice = layers.IfElse(chosen)
        with choice.true_block():
            choice.output(layers.fc(choice.input(x), 6), choice.input(label))
        with choice.false_block():
            rows = choice.input(x)
            choice.output(rows * layers.reduce_mean(rows, 0) + choice.input(y), choice.input(label) * 2)
        choice()
        """,
        {"chosen": "bool[N,1] = [False, True, False, False]"},
    ),
    _trained(
        """
        x, chosen = fluid.data("x", [None, 3]), fluid.data("chosen", [None, 1], "bool")
        hidden, choice = dense(x, 3), layers.IfElse(chosen)
        with choice.true_block():
            choice.output(dense(choice.input(hidden), 2))
        with choice.false_block():
            choice.output(dense(layers.exp(choice.input(hidden)), 2, None))
        outputs = choice()
        """,
        '{"x": normal(len(batch), 3), "chosen": np.array(batch, bool)[:, None]}',
        "([1, 0, 0, 1], [1, 1], [0, 0, 0], [0, 1])",
    ),
    modes=STATIC,
)
def if_else(call: Call) -> str:
    """A class with the same blocks, which gathers each branch's rows."""
    if uses_lod(call.module):
        call.note("it now chooses rows only. A condition for each LoD sequence fails when the program runs.")
    if call.target == "2.6":
        call.note("a branch that gets no row now computes on a row of ones, which the merged outputs leave out.")
    return "support.IfElse(cond, name=name)"
