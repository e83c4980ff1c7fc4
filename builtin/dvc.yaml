# A released model never changes, so these stages depend on their data and params, and not on the
# package's code.
stages:
  gather_text:
    cmd: python gather_text.py ${sources} out/text/corpus out/text/tuning
    outs: [out/text/corpus, out/text/tuning]

  split_text:
    cmd: PYTHONPATH=.. python -m stages.split_text -- out/text/split
    deps: [out/text/corpus]
    params: [run.split_seed, text.split]
    outs: [out/text/split]

  train_text:
    cmd: >-
      PYTHONPATH=.. python -m stages.train_text out/text/split
      -- out/text/network.safetensors out/text/training.json
    deps: [out/text/split]
    params: [run, text.model, text.train]
    outs: [out/text/network.safetensors, out/text/training.json]

  export_text:
    cmd: >-
      PYTHONPATH=.. python export_text.py out/text/network.safetensors out/text/tuning
      ../fewbits/builtin/text.safetensors
    deps: [out/text/network.safetensors, out/text/tuning]

  gather_lossless:
    cmd: python gather_lossless.py ${sources} out/lossless/corpus
    outs: [out/lossless/corpus]

  split_lossless:
    cmd: PYTHONPATH=.. python -m stages.split_lossless -- out/lossless/split
    deps: [out/lossless/corpus]
    params: [run.split_seed, lossless.split]
    outs: [out/lossless/split]

  train_lossless:
    cmd: >-
      PYTHONPATH=.. python -m stages.train_lossless out/lossless/split
      -- out/lossless/model.safetensors out/lossless/training.json
      && cp out/lossless/model.safetensors ../fewbits/builtin/lossless.safetensors
    deps: [out/lossless/split]
    params: [run.seed, lossless.max_errors, lossless.model, lossless.train]
    outs: [out/lossless/model.safetensors, out/lossless/training.json]

  gather_photos:
    cmd: mkdir -p out/photos && cp -RL ${sources}/open-data/photos out/photos/corpus
    outs: [out/photos/corpus]

  split_photos:
    cmd: PYTHONPATH=.. python -m stages.split_images photos -- out/photos/split
    deps: [out/photos/corpus]
    params: [run.split_seed, photos.split]
    outs: [out/photos/split]

  train_photos:
    cmd: >-
      PYTHONPATH=.. python -m stages.train_images photos ${photos.betas[0]} ${photos.z_channels[0]}
      out/photos/split -- out/photos/network.safetensors out/photos/training.json
    deps: [out/photos/split]
    params: [run.seed, photos.model, photos.train]
    outs: [out/photos/network.safetensors, out/photos/training.json]

  export_photos:
    cmd: >-
      PYTHONPATH=.. python -m stages.export_images out/photos/network.safetensors
      -- out/photos/model.safetensors
    deps: [out/photos/network.safetensors]
    outs: [out/photos/model.safetensors]

  train_photos_again:
    cmd: >-
      cp out/photos/model.safetensors ../fewbits/builtin/photos.safetensors
      && PYTHONPATH=.. python -m stages.train_images photos_again ${photos.betas[0]}
      ${photos.z_channels[0]} out/photos/split
      -- out/photos/again.safetensors out/photos/again.json
    deps: [out/photos/split, out/photos/model.safetensors]
    params: [run.seed, photos_again.train]
    outs: [out/photos/again.safetensors, out/photos/again.json]

  ship_photos:
    cmd: >-
      PYTHONPATH=.. python -m stages.export_images out/photos/again.safetensors
      -- out/photos/shipped.safetensors
      && cp out/photos/shipped.safetensors ../fewbits/builtin/photos.safetensors
    deps: [out/photos/again.safetensors]
    outs: [out/photos/shipped.safetensors]
