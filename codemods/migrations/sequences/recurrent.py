"""Recurrent layers and cells. Paddle's own cells have other parameters, so fluid's are written out."""

from ..engine import STATIC, Example, Script, api, manual

GATES = {
    "three": "float32[9,12] lod [[2, 3, 1, 3]]",
    "four": "float32[9,16] lod [[2, 3, 1, 3]]",
    "h0": "float32[N,4]",
    "c0": "float32[N,4]",
    "p0": "float32[N,2]",
}
STEP = {"projected": "float32[N,12]", "h": "float32[N,4]", "c": "float32[N,4]", "lengths": "int64[N] = [5, 2, 3, 1]"}

api(
    "layers.dynamic_lstm",
    "support.dynamic_lstm",
    Example("layers.dynamic_lstm(four, 16)", GATES),
    Example(
        "layers.dynamic_lstm(four, size=16, h_0=h0, c_0=c0, use_peepholes=False, is_reverse=True,"
        " candidate_activation='relu', cell_activation='sigmoid', param_attr='w', name='back')",
        GATES,
    ),
    modes=STATIC,
    on3="support.sequence_lstm",
)
api(
    "layers.dynamic_gru",
    "support.dynamic_gru",
    Example("layers.dynamic_gru(three, 4)", GATES),
    Example(
        "layers.dynamic_gru(three, size=4, h_0=h0, is_reverse=True, origin_mode=True, candidate_activation='relu')",
        GATES,
    ),
    Example("layers.dynamic_gru(three, 4, bias_attr=False)", GATES),
    modes=STATIC,
    on3="support.sequence_gru",
)
api(
    "layers.dynamic_lstmp",
    "support.dynamic_lstmp",
    Example("layers.dynamic_lstmp(four, 16, 2)", GATES),
    Example(
        "layers.dynamic_lstmp(four, 16, 2, h_0=p0, c_0=c0, use_peepholes=False, is_reverse=True,"
        " proj_activation='identity')",
        GATES,
    ),
    Example("layers.dynamic_lstmp(four, 16, 2, proj_activation='identity', cell_clip=0.4, proj_clip=0.05)", GATES),
    Example("layers.dynamic_lstmp(four, 16, 2, proj_activation='sigmoid', candidate_activation='relu')", GATES),
    modes=STATIC,
    on3="support.sequence_lstmp",
)
api(
    "layers.gru_unit",
    "support.gru_unit",
    Example("layers.gru_unit(projected, h, 12)[0]", STEP),
    Example("layers.gru_unit(projected, h, 12, bias_attr=False, activation='relu', origin_mode=True)[0]", STEP),
    Example("layers.gru_unit(projected, h, 12)", STEP, gradients=False),
    modes=STATIC,
)
api(
    "layers.lstm_unit",
    "support.lstm_unit",
    Example("layers.lstm_unit(x, h, c)", STEP),
    Example("layers.lstm_unit(x, h, c, forget_bias=1.0, param_attr='w')", STEP),
    modes=STATIC,
)
api(
    "contrib.layers.BasicGRUUnit",
    "support.BasicGRUUnit",
    Example("fluid.contrib.layers.BasicGRUUnit('unit', 4, fluid.ParamAttr(name='w'))(x, h)", STEP),
)
api(
    "contrib.layers.BasicLSTMUnit",
    "support.BasicLSTMUnit",
    Example("fluid.contrib.layers.BasicLSTMUnit('unit', 4, forget_bias=0.5)(x, h, c)", STEP),
)

STATES = {"h": "float32[4,4,3]", "c": "float32[4,4,3]", "lengths": "int64[N] = [5, 2, 3, 1]"}
_STACK = (
    "support.stacked_rnn(input, [{}], hidden_size, num_layers, sequence_length, dropout_prob, bidirectional, "
    "batch_first, param_attr, bias_attr, name, gate_activation=gate_activation, activation=activation, dtype=dtype{})"
)
api(
    "contrib.layers.basic_gru",
    _STACK.format("init_hidden", ""),
    "fluid.contrib.layers.basic_gru(seq, None, 3)",
    Example("fluid.contrib.layers.basic_gru(seq, h, 3, 2, lengths, bidirectional=True)", STATES),
    modes=STATIC,
)
api(
    "contrib.layers.basic_lstm",
    _STACK.format("init_hidden, init_cell", ", forget_bias=forget_bias"),
    "fluid.contrib.layers.basic_lstm(seq, None, None, 3, batch_first=False, forget_bias=0.0)",
    Example(
        "fluid.contrib.layers.basic_lstm(seq, h, c, 3, 2, lengths, bidirectional=True,"
        " param_attr=fluid.ParamAttr(name='w'), bias_attr=fluid.ParamAttr(name='b'))",
        STATES,
    ),
    modes=STATIC,
)
api(
    "layers.GRUCell",
    "support.GRUCell",
    Example("layers.GRUCell(4)(x, h)", STEP),
    Example("cell = layers.GRUCell(4, name='g')\ncell(x, cell.get_initial_states(x, init_value=0.5))", STEP),
)
api("layers.LSTMCell", "support.LSTMCell", Example("layers.LSTMCell(4)(x, [h, c])", STEP), modes=STATIC)
api(
    "layers.RNNCell",
    "support.RNNCell",
    Example(
        """
        class Stack(layers.RNNCell):
            def __init__(self):
                self.cells = [layers.LSTMCell(4), layers.LSTMCell(3)]

            def call(self, inputs, states, scale):
                low, low_state = self.cells[0](inputs * scale, states[0])
                high, high_state = self.cells[1](low, states[1])
                return [low, high], [low_state, high_state]

            @property
            def state_shape(self):
                return [cell.state_shape for cell in self.cells]

        layers.rnn(Stack(), seq, sequence_length=lengths, scale=x)
        """,
        STEP,
    ),
    modes=STATIC,
)
_TWO_PROGRAMS = """
    def build():
        steps = fluid.data('steps', [None, None, 3])
        outputs, last = layers.rnn(layers.LSTMCell(4), steps)
        return layers.mean(layers.rnn(layers.GRUCell(2), outputs)[1] + last[1][:, :2])

    train, test, startup = fluid.Program(), fluid.Program(), fluid.Program()
    with fluid.program_guard(train, startup), fluid.unique_name.guard():
        loss = build()
        fluid.optimizer.Momentum(0.5, 0.9).minimize(loss)
    with fluid.program_guard(test, startup), fluid.unique_name.guard():
        score = build()
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(startup)
"""
api(
    "layers.rnn",
    "support.run_rnn",
    "layers.rnn(layers.GRUCell(4), seq)",
    Example("layers.rnn(layers.GRUCell(4), seq, initial_states=layers.tanh(h), is_reverse=True)", STEP),
    Example("layers.rnn(layers.GRUCell(4), seq, h, lengths, is_reverse=True)", STEP, gradients=False),
    "layers.rnn(cell=layers.GRUCell(3), inputs=seq, time_major=True)",
    Script(
        _TWO_PROGRAMS
        + """
    fluid.load(train, 'model', exe)
    result = []
    for length in (5, 2, 6, 3):
        feed = {'steps': np.random.RandomState(length).rand(2, length, 3).astype('float32')}
        result += exe.run(train, feed, [loss]) + exe.run(test, feed, [score])
        """,
        prepare=_TWO_PROGRAMS + "    fluid.save(train, 'model')",
    ),
    modes=STATIC,
)

manual(
    "layers.lstm",
    "it ran on cuDNN alone and kept all weights in one flat parameter. Use `paddle.nn.LSTM` with `time_major=True`; "
    "a checkpoint's weight must be cut into that layer's matrices.",
)
