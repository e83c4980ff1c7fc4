"""The integers that mean 1.0 in a model's tensors, for rounding a network and for undoing that."""

SCALE_BITS = 28  # of a layer's scales
RNN_BITS = 12  # of an LSTM's or a GRU's states, gates' inputs and logits
NARROW_INPUT, NARROW_OUTPUT = 127, 4096  # of a layer that multiplies bytes
LADDER_EMBEDDING, LADDER_STEP = 4096, 512
