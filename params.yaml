# Every setting of the pipeline, and the defaults of `fewbits train`.
# Try one without editing this file: dvc exp run -S text.model.hidden=96

run:
  seed: 0 # of training
  split_seed: 0 # deals the data, so changing it changes the test sets
  threads: 2 # for each stage; `fewbits sweep -j N` needs N × threads cores
  device: auto # auto (a GPU if there is one), cpu or cuda
  precision: auto # auto (bfloat16 on CPUs that have it), float32 or bfloat16

text:
  enabled: true
  data: data/text # a file, or a folder with its subfolders
  split:
    validation: 0.05 # fractions, used for a part that has no ready-made files
    test: 0.1
    validation_files: null # patterns for paths inside the data folder
    test_files: null
    ood_files: modern-*.txt # out of distribution: each is only tested, under its own name
  model:
    cell: lstm # lstm, gru or ladder; or transformer, which can be tested but cannot write files
    layers: 1
    hidden: 192
    embedding: 48
  train:
    from: scratch # or builtin, which brings its own architecture in place of `model`
    steps: 3200
    batch: 32
    length: 64 # bytes in each sequence of a batch
    learning_rate: 0.01
    weight_decay: 0.05
    dropout: 0.0 # of the last layer's output, and at half this rate of the embedding
    weight_dropout: 0.0 # of the recurrent matrices
  keep_bytes: 0 # of the training text, up to 2 MiB, that the model holds word for word to match against
  sample: # the text that training prints as it goes
    prime: "The "
    temperature: 0.8
    length: 200
  test:
    max_bytes: 2000000 # of each text; the rest is left out

digits:
  enabled: true
  data: data/digits # images, or IDX, .npy or .npz arrays
  split:
    validation: 0.05
    test: 0.1
    validation_files: null
    test_files: test-images-*
    ood_files: fashion-*
  betas: [1.0, 0.5, 0.25, 0.1] # the loss is the distortion of [0, 1] pixels + β × bits
  z_channels: [1, 2]
  model:
    transform: tile # course, conv, tile, block or gated
    prior: stacked # factorised, context or stacked; or hyperprior, which can be tested but cannot write files
    width: 192 # of the transform's hidden layers
    prior_width: 64
    prior_radius: 3 # how far the prior looks, in latents
  train:
    from: scratch # or builtin, for each cell that has the built-in photo model's shape
    loss: mse # mse (squared error) or ms-ssim
    steps: 448
    batch: 256
    crop: 64 # larger images are cut to this many pixels a side
    rate_spread: 0.0 # also train at gains from exp(-this) to exp(this), for --size and --psnr
    augment: false # mirror, turn, recolour and enlarge the crops, and add grain
    learning_rate: 0.014 # from scratch; adapting takes a twentieth of it
  test:
    effort: 2 # 0 to 3: how hard the encoder refines its latents
    one_stream: true # code a set as one file, as the course does, and not image by image
    max_pixels: 16000000 # of each set; further images are left out

photos:
  enabled: true
  data: data/photos
  split:
    validation: 0.05
    test: 0.1
    validation_files: null
    test_files: test/*
    ood_files: null
  betas: [0.016, 0.005, 0.0015]
  z_channels: [128]
  model:
    transform: gated
    prior: stacked
    width: 128
    prior_width: 128
    prior_radius: 2
  train:
    from: builtin
    loss: mse
    steps: 192
    batch: 6
    crop: 96
    rate_spread: 0.4
    augment: false
    learning_rate: 0.005
  test:
    effort: 1
    one_stream: false
    max_pixels: 16000000

lossless:
  enabled: true
  data: data/lossless # images of up to 16 bits, or IDX, .npy or .npz arrays
  split:
    validation: 0.1
    test: 0.3
    validation_files: null
    test_files: null
    ood_files: null
  max_errors: [0, 2] # each is trained for, and tested
  model:
    layers: 3
    hidden: 64
  train:
    from: builtin # which brings its own architecture in place of `model`; or scratch
    samples: 1500000 # that it draws from the images, at 180 bytes of memory each
    steps: 320
    batch: 2048 # samples of each channel
    learning_rate: 0.001
  test:
    one_stream: false # code images of one size as one file, and not image by image
    max_pixels: 16000000

report:
  show_own_data: false # put excerpts, samples and pictures of your data into the report

review: # `fewbits review` fails on a change beyond both this and the noise
  size_percent: 1.0 # of bits per byte, and of the rate at equal quality
