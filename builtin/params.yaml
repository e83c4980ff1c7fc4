# The recipes of the built-in models. See docs/builtin.md.

sources: data # a folder with open-data/ and each Debian package, unpacked

run: {seed: 0, split_seed: 0, threads: 1, device: cpu, precision: auto}

text:
  enabled: true
  data: out/text/corpus
  split: {validation: 0.005, test: 0, validation_files: validation.txt, test_files: null, ood_files: null}
  model: {cell: ladder, layers: 2, hidden: 448, embedding: 64}
  train:
    from: scratch
    steps: 12000
    batch: 128
    length: 64
    learning_rate: 0.008
    weight_decay: 0.05
    dropout: 0.0
    weight_dropout: 0.0
  sample: {prime: "The ", temperature: 0.8, length: 200}
  test: {max_bytes: 2000000}

lossless:
  enabled: true
  data: out/lossless/corpus
  split: {validation: 0.1, test: 0, validation_files: validation/*, test_files: null, ood_files: null}
  max_errors: [0, 1, 2, 4]
  model: {layers: 3, hidden: 64}
  train: {from: scratch, samples: 24000000, steps: 40000, batch: 2048, learning_rate: 0.004}
  test: {one_stream: false, max_pixels: 30000000}

photos: &photos
  enabled: true
  data: out/photos/corpus
  split: {validation: 0.05, test: 0, validation_files: null, test_files: null, ood_files: null}
  betas: [0.003]
  z_channels: [128]
  model: {transform: gated, prior: stacked, width: 128, prior_width: 128, prior_radius: 2}
  train:
    from: scratch
    loss: mse
    steps: 20000
    batch: 6
    crop: 128
    rate_spread: 1.1
    augment: true
    learning_rate: 0.004
  test: {effort: 1, one_stream: false, max_pixels: 30000000}

photos_again: # A second round, from the first one's model.
  <<: *photos
  train:
    from: builtin
    loss: mse
    steps: 9000
    batch: 6
    crop: 144
    rate_spread: 1.1
    augment: true
    learning_rate: 0.024
