# Each stage lists the library code that it imports; tests/test_structure.py checks the lists.
# In a command, the outputs follow "--". The splits come first, so that bad data stops a run early.
stages:
  split_text:
    cmd: python -m stages.split_text -- out/text/split
    deps:
      - ${text.data}
      - data/SHA256SUMS
      - stages/common.py
      - stages/split_text.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/data/__init__.py
      - fewbits/data/archives.py
      - fewbits/data/sources.py
      - fewbits/data/splits.py
      - fewbits/data/text.py
    params: [run.seed, text.enabled, text.data, text.split]
    outs:
      - out/text/split

  split_digits:
    cmd: python -m stages.split_images digits -- out/digits/split
    deps:
      - ${digits.data}
      - data/SHA256SUMS
      - stages/common.py
      - stages/split_images.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/data/__init__.py
      - fewbits/data/archives.py
      - fewbits/data/arrays.py
      - fewbits/data/images.py
      - fewbits/data/sources.py
      - fewbits/data/splits.py
      - fewbits/pictures
    params: [run.seed, digits.enabled, digits.data, digits.split, digits.test.max_pixels]
    outs:
      - out/digits/split

  split_photos:
    cmd: python -m stages.split_images photos -- out/photos/split
    deps:
      - ${photos.data}
      - data/SHA256SUMS
      - stages/common.py
      - stages/split_images.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/data/__init__.py
      - fewbits/data/archives.py
      - fewbits/data/arrays.py
      - fewbits/data/images.py
      - fewbits/data/sources.py
      - fewbits/data/splits.py
      - fewbits/pictures
    params: [run.seed, photos.enabled, photos.data, photos.split, photos.test.max_pixels]
    outs:
      - out/photos/split

  train_text:
    cmd: >-
      python -m stages.train_text
      out/text/split
      -- out/text/network.safetensors
      out/text/training.json
    deps:
      - out/text/split
      - stages/common.py
      - stages/train_text.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/data/__init__.py
      - fewbits/data/archives.py
      - fewbits/data/sources.py
      - fewbits/data/splits.py
      - fewbits/data/text.py
      - fewbits/text/__init__.py
      - fewbits/text/network.py
      - fewbits/text/sampling.py
      - fewbits/training/__init__.py
      - fewbits/training/checkpoint.py
      - fewbits/training/loop.py
      - fewbits/training/optimiser.py
      - fewbits/training/text.py
    params: [run, text.enabled, text.model, text.train, text.sample]
    outs:
      - out/text/network.safetensors
      - out/text/training.json

  export_text:
    cmd: >-
      python -m stages.export_text
      out/text/split
      out/text/network.safetensors
      -- out/text/model.safetensors
    deps:
      - out/text/split
      - out/text/network.safetensors
      - stages/common.py
      - stages/export_text.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/coding
      - fewbits/data/__init__.py
      - fewbits/data/archives.py
      - fewbits/data/sources.py
      - fewbits/data/splits.py
      - fewbits/data/text.py
      - fewbits/kernels
      - fewbits/text/__init__.py
      - fewbits/text/contexts.py
      - fewbits/text/counters.py
      - fewbits/text/exact.py
      - fewbits/text/export.py
      - fewbits/text/mixed.py
      - fewbits/text/mixer.py
      - fewbits/text/model.py
      - fewbits/text/plain.py
    params: [text.enabled]
    outs:
      - out/text/model.safetensors

  test_text:
    cmd: >-
      python -m stages.test_text
      out/text/split
      out/text/model.safetensors
      -- out/results/text/model.json
    deps:
      - out/text/split
      - out/text/model.safetensors
      - stages/common.py
      - stages/test_text.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/coding
      - fewbits/data
      - fewbits/evaluation
      - fewbits/formats
      - fewbits/kernels
      - fewbits/text/__init__.py
      - fewbits/text/blocks.py
      - fewbits/text/codec.py
      - fewbits/text/contexts.py
      - fewbits/text/counters.py
      - fewbits/text/exact.py
      - fewbits/text/messages.py
      - fewbits/text/mixed.py
      - fewbits/text/mixer.py
      - fewbits/text/model.py
      - fewbits/text/plain.py
      - fewbits/text/sampling.py
    params: [text.enabled, text.test]
    outs:
      - out/results/text/model.json

  baselines_text:
    cmd: python -m stages.baselines_text out/text/split -- out/results/text/baselines.json
    deps:
      - out/text/split
      - stages/baselines_text.py
      - stages/common.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/data/__init__.py
      - fewbits/data/archives.py
      - fewbits/data/sources.py
      - fewbits/data/splits.py
      - fewbits/data/text.py
      - fewbits/evaluation/__init__.py
      - fewbits/evaluation/text_baselines.py
      - fewbits/formats/__init__.py
      - fewbits/formats/container.py
    params: [text.enabled, text.test]
    outs:
      - out/results/text/baselines.json

  train_digits:
    matrix:
      beta: ${digits.betas}
      z: ${digits.z_channels}
    cmd: >-
      python -m stages.train_images digits ${item.beta} ${item.z}
      out/digits/split
      -- out/digits/b${item.beta}_z${item.z}/model.safetensors
      out/digits/b${item.beta}_z${item.z}/training.json
    deps:
      - out/digits/split
      - stages/common.py
      - stages/train_images.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/data/__init__.py
      - fewbits/data/archives.py
      - fewbits/data/arrays.py
      - fewbits/data/images.py
      - fewbits/data/sources.py
      - fewbits/data/splits.py
      - fewbits/kernels
      - fewbits/pictures/__init__.py
      - fewbits/pictures/appearance.py
      - fewbits/pictures/headers.py
      - fewbits/pictures/jpeg.py
      - fewbits/pictures/picture.py
      - fewbits/pictures/profiles.py
      - fewbits/pictures/reading.py
      - fewbits/pictures/refusals.py
      - fewbits/training/__init__.py
      - fewbits/training/checkpoint.py
      - fewbits/training/image.py
      - fewbits/training/loop.py
      - fewbits/training/optimiser.py
      - fewbits/vae
    params: [run, digits.enabled, digits.model, digits.train]
    outs:
      - out/digits/b${item.beta}_z${item.z}/model.safetensors
      - out/digits/b${item.beta}_z${item.z}/training.json

  test_digits:
    matrix:
      beta: ${digits.betas}
      z: ${digits.z_channels}
    cmd: >-
      python -m stages.test_images digits
      out/digits/split
      out/digits/b${item.beta}_z${item.z}/model.safetensors
      out/digits/b${item.beta}_z${item.z}/training.json
      -- out/results/digits/b${item.beta}_z${item.z}.json
    deps:
      - out/digits/split
      - out/digits/b${item.beta}_z${item.z}/model.safetensors
      - out/digits/b${item.beta}_z${item.z}/training.json
      - stages/common.py
      - stages/test_images.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/coding
      - fewbits/data
      - fewbits/evaluation
      - fewbits/formats
      - fewbits/image
      - fewbits/kernels
      - fewbits/pictures
      - fewbits/vae
    params: [run.threads, digits.enabled, digits.test]
    outs:
      - out/results/digits/b${item.beta}_z${item.z}.json

  baselines_digits:
    cmd: >-
      python -m stages.baselines_images digits
      out/digits/split
      -- out/results/digits/baselines.json
    deps:
      - out/digits/split
      - stages/baselines_images.py
      - stages/common.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/data/__init__.py
      - fewbits/data/archives.py
      - fewbits/data/arrays.py
      - fewbits/data/images.py
      - fewbits/data/sources.py
      - fewbits/data/splits.py
      - fewbits/evaluation/__init__.py
      - fewbits/evaluation/curves.py
      - fewbits/evaluation/image_baselines.py
      - fewbits/evaluation/quality.py
      - fewbits/pictures
    params: [digits.enabled, digits.test.one_stream]
    outs:
      - out/results/digits/baselines.json

  train_photos:
    matrix:
      beta: ${photos.betas}
      z: ${photos.z_channels}
    cmd: >-
      python -m stages.train_images photos ${item.beta} ${item.z}
      out/photos/split
      -- out/photos/b${item.beta}_z${item.z}/model.safetensors
      out/photos/b${item.beta}_z${item.z}/training.json
    deps:
      - out/photos/split
      - stages/common.py
      - stages/train_images.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/data/__init__.py
      - fewbits/data/archives.py
      - fewbits/data/arrays.py
      - fewbits/data/images.py
      - fewbits/data/sources.py
      - fewbits/data/splits.py
      - fewbits/kernels
      - fewbits/pictures/__init__.py
      - fewbits/pictures/appearance.py
      - fewbits/pictures/headers.py
      - fewbits/pictures/jpeg.py
      - fewbits/pictures/picture.py
      - fewbits/pictures/profiles.py
      - fewbits/pictures/reading.py
      - fewbits/pictures/refusals.py
      - fewbits/training/__init__.py
      - fewbits/training/checkpoint.py
      - fewbits/training/image.py
      - fewbits/training/loop.py
      - fewbits/training/optimiser.py
      - fewbits/vae
    params: [run, photos.enabled, photos.model, photos.train]
    outs:
      - out/photos/b${item.beta}_z${item.z}/model.safetensors
      - out/photos/b${item.beta}_z${item.z}/training.json

  test_photos:
    matrix:
      beta: ${photos.betas}
      z: ${photos.z_channels}
    cmd: >-
      python -m stages.test_images photos
      out/photos/split
      out/photos/b${item.beta}_z${item.z}/model.safetensors
      out/photos/b${item.beta}_z${item.z}/training.json
      -- out/results/photos/b${item.beta}_z${item.z}.json
    deps:
      - out/photos/split
      - out/photos/b${item.beta}_z${item.z}/model.safetensors
      - out/photos/b${item.beta}_z${item.z}/training.json
      - stages/common.py
      - stages/test_images.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/coding
      - fewbits/data
      - fewbits/evaluation
      - fewbits/formats
      - fewbits/image
      - fewbits/kernels
      - fewbits/pictures
      - fewbits/vae
    params: [run.threads, photos.enabled, photos.test]
    outs:
      - out/results/photos/b${item.beta}_z${item.z}.json

  baselines_photos:
    cmd: >-
      python -m stages.baselines_images photos
      out/photos/split
      -- out/results/photos/baselines.json
    deps:
      - out/photos/split
      - stages/baselines_images.py
      - stages/common.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/data/__init__.py
      - fewbits/data/archives.py
      - fewbits/data/arrays.py
      - fewbits/data/images.py
      - fewbits/data/sources.py
      - fewbits/data/splits.py
      - fewbits/evaluation/__init__.py
      - fewbits/evaluation/curves.py
      - fewbits/evaluation/image_baselines.py
      - fewbits/evaluation/quality.py
      - fewbits/pictures
    params: [photos.enabled, photos.test.one_stream]
    outs:
      - out/results/photos/baselines.json

  report:
    cmd: python -m stages.report out/results out/text/training.json -- metrics out/report/index.html
    deps:
      - out/results
      - out/text/training.json
      - stages/common.py
      - stages/report.py
      - fewbits/__init__.py
      - fewbits/base
      - fewbits/evaluation/__init__.py
      - fewbits/evaluation/course.py
      - fewbits/evaluation/curves.py
      - fewbits/report
      - fewbits/tables.py
      - fewbits/version.py
    params:
      - params.yaml:
    outs:
      - out/report/index.html
    metrics:
      - metrics/summary.json: {cache: false}
    plots:
      - metrics/text.csv: {cache: false, template: plots/text.json, x: bits_per_byte, y: method}
      - metrics/images.csv: {cache: false, template: plots/curves.json, x: bpp, y: psnr}
      - metrics/training.csv: {cache: false, template: plots/training.json, x: step, y: validation}
      - metrics/curves.png: {cache: false}
