# Each stage lists the code that it imports; tests/test_structure.py checks the lists. In a command,
# the outputs follow "--". The splits come first, so that bad data stops a run early.
# The photos' stages are the digits', with another value of ${branch}.
stages:
  split_text:
    cmd: python -m stages.split_text -- out/text/split
    deps:
      ["${text.data}", data/SHA256SUMS, stages/common.py, stages/split_text.py, fewbits/data,
       fewbits/errors.py, fewbits/settings.py, fewbits/system, fewbits/text/limits.py,
       fewbits/text/settings.py, fewbits/text/splitting.py]
    params: [run.split_seed, text.enabled, text.data, text.split]
    outs: [out/text/split]

  split_digits: &split_images
    vars: [branch: digits]
    cmd: python -m stages.split_images ${branch} -- out/${branch}/split
    deps:
      ["${digits.data}", data/SHA256SUMS, stages/common.py, stages/split_images.py, fewbits/data,
       fewbits/errors.py, fewbits/image/limits.py, fewbits/image/settings.py,
       fewbits/image/splitting.py, fewbits/pictures, fewbits/settings.py, fewbits/system]
    params:
      - run.split_seed
      - ${branch}.enabled
      - ${branch}.data
      - ${branch}.split
      - ${branch}.test.max_pixels
    outs: ["out/${branch}/split"]

  split_photos:
    <<: *split_images
    vars: [branch: photos]
    deps:
      ["${photos.data}", data/SHA256SUMS, stages/common.py, stages/split_images.py, fewbits/data,
       fewbits/errors.py, fewbits/image/limits.py, fewbits/image/settings.py,
       fewbits/image/splitting.py, fewbits/pictures, fewbits/settings.py, fewbits/system]

  split_lossless:
    cmd: python -m stages.split_lossless -- out/lossless/split
    deps:
      ["${lossless.data}", data/SHA256SUMS, stages/common.py, stages/split_lossless.py,
       fewbits/data, fewbits/errors.py, fewbits/formats/fields.py, fewbits/lossless/limits.py,
       fewbits/lossless/settings.py, fewbits/lossless/splitting.py, fewbits/pictures,
       fewbits/rasters, fewbits/settings.py, fewbits/system]
    params:
      [run.split_seed, lossless.enabled, lossless.data, lossless.split, lossless.test.max_pixels]
    outs: [out/lossless/split]

  train_text:
    cmd: >-
      sh stages/if-on.sh text
      python -m stages.train_text out/text/split
      -- out/text/network.safetensors out/text/training.json
    deps:
      [out/text/split, stages/common.py, stages/train_text.py, fewbits/builtin,
       fewbits/data/parts.py, fewbits/errors.py, fewbits/modelfile.py, fewbits/settings.py,
       fewbits/system, fewbits/text/grams.py, fewbits/text/limits.py, fewbits/text/networks,
       fewbits/text/sampling.py, fewbits/text/settings.py, fewbits/text/training.py,
       fewbits/training, fewbits/units.py, fewbits/weights.py]
    params: [run, text.model, text.train, text.sample]
    outs: [out/text/network.safetensors, out/text/training.json]

  export_text:
    cmd: >-
      sh stages/if-on.sh text
      python -m stages.export_text out/text/split out/text/network.safetensors
      -- out/text/model.safetensors
    deps:
      [out/text/split, out/text/network.safetensors, stages/common.py, stages/export_text.py,
       fewbits/builtin, fewbits/coding, fewbits/data/parts.py, fewbits/errors.py, fewbits/formats,
       fewbits/kernels, fewbits/modelfile.py, fewbits/settings.py, fewbits/system,
       fewbits/text/codec, fewbits/text/engine, fewbits/text/exact, fewbits/text/export.py,
       fewbits/text/grams.py, fewbits/text/limits.py, fewbits/text/networks,
       fewbits/text/rounding.py, fewbits/text/sampling.py, fewbits/text/settings.py,
       fewbits/units.py, fewbits/weights.py]
    params: [text.keep_bytes]
    outs: [out/text/model.safetensors]

  test_text:
    cmd: >-
      sh stages/if-on.sh text
      python -m stages.test_text out/text/split out/text/model.safetensors out/text/training.json
      -- out/results/text/model.json
    deps:
      [out/text/split, out/text/model.safetensors, out/text/training.json, stages/common.py,
       stages/test_text.py, fewbits/builtin, fewbits/coding, fewbits/data/parts.py,
       fewbits/errors.py, fewbits/evaluation, fewbits/formats, fewbits/kernels,
       fewbits/modelfile.py, fewbits/retired, fewbits/settings.py, fewbits/system,
       fewbits/text/codec, fewbits/text/engine, fewbits/text/exact, fewbits/text/grams.py,
       fewbits/text/limits.py, fewbits/text/networks, fewbits/text/sampling.py,
       fewbits/text/settings.py, fewbits/training/history.py, fewbits/units.py, fewbits/weights.py]
    params: [text.test]
    outs: [out/results/text/model.json]

  baselines_text:
    cmd: >-
      sh stages/if-on.sh text
      python -m stages.baselines_text out/text/split -- out/results/text/baselines.json
    deps:
      [out/text/split, stages/baselines_text.py, stages/common.py, fewbits/data/parts.py,
       fewbits/errors.py, fewbits/evaluation/results.py, fewbits/evaluation/text_baselines.py,
       fewbits/formats/fields.py, fewbits/settings.py, fewbits/system, fewbits/text/limits.py,
       fewbits/text/settings.py, fewbits/training/history.py]
    params: [text.test]
    outs: [out/results/text/baselines.json]

  image_training_code: # what trains each cell
    cmd: python -m stages.fingerprint image_training_code -- out/image-training-code.txt
    deps:
      [stages/common.py, stages/fingerprint.py, stages/train_images.py, fewbits/builtin,
       fewbits/data/parts.py, fewbits/errors.py, fewbits/image/augmenting.py,
       fewbits/image/limits.py, fewbits/image/losses.py, fewbits/image/networks,
       fewbits/image/settings.py, fewbits/image/training.py, fewbits/modelfile.py,
       fewbits/settings.py, fewbits/system, fewbits/training, fewbits/weights.py]
    outs: [out/image-training-code.txt]

  image_code: # what exports and tests each cell
    cmd: python -m stages.fingerprint image_code -- out/image-code.txt
    deps:
      [stages/common.py, stages/export_images.py, stages/fingerprint.py, stages/test_images.py,
       fewbits/builtin/__init__.py, fewbits/coding, fewbits/data/parts.py, fewbits/errors.py, fewbits/evaluation,
       fewbits/formats, fewbits/image/codec, fewbits/image/exact, fewbits/image/export.py,
       fewbits/image/limits.py, fewbits/image/losses.py, fewbits/image/networks,
       fewbits/image/settings.py, fewbits/kernels, fewbits/modelfile.py, fewbits/pictures,
       fewbits/rasters, fewbits/settings.py, fewbits/system, fewbits/training/history.py,
       fewbits/units.py, fewbits/weights.py]
    outs: [out/image-code.txt]

  train_digits: &train_images
    <<: &digits
      vars: [branch: digits]
      matrix: {beta: "${digits.betas}", z: "${digits.z_channels}"}
    cmd: >-
      sh stages/if-on.sh ${branch}
      python -m stages.train_images ${branch} ${item.beta} ${item.z} out/${branch}/split
      -- out/${branch}/b${item.beta}_z${item.z}/network.safetensors
      out/${branch}/b${item.beta}_z${item.z}/training.json
    deps:
      ["out/${branch}/split", out/image-training-code.txt]
    params: [run, "${branch}.model", "${branch}.train"]
    outs:
      - out/${branch}/b${item.beta}_z${item.z}/network.safetensors
      - out/${branch}/b${item.beta}_z${item.z}/training.json

  export_digits: &export_images
    <<: *digits
    cmd: >-
      sh stages/if-on.sh ${branch}
      python -m stages.export_images
      out/${branch}/b${item.beta}_z${item.z}/network.safetensors
      -- out/${branch}/b${item.beta}_z${item.z}/model.safetensors
    deps:
      ["out/${branch}/b${item.beta}_z${item.z}/network.safetensors", out/image-code.txt]
    outs: ["out/${branch}/b${item.beta}_z${item.z}/model.safetensors"]

  test_digits: &test_images
    <<: *digits
    cmd: >-
      sh stages/if-on.sh ${branch}
      python -m stages.test_images ${branch} out/${branch}/split
      out/${branch}/b${item.beta}_z${item.z}/model.safetensors
      out/${branch}/b${item.beta}_z${item.z}/training.json
      -- out/results/${branch}/b${item.beta}_z${item.z}.json
    deps:
      ["out/${branch}/split", "out/${branch}/b${item.beta}_z${item.z}/model.safetensors",
       "out/${branch}/b${item.beta}_z${item.z}/training.json", out/image-code.txt]
    params: [run.threads, "${branch}.test"]
    outs: ["out/results/${branch}/b${item.beta}_z${item.z}.json"]

  baselines_digits: &baselines_images
    vars: [branch: digits]
    cmd: >-
      sh stages/if-on.sh ${branch}
      python -m stages.baselines_images ${branch} out/${branch}/split
      -- out/results/${branch}/baselines.json
    deps:
      ["out/${branch}/split", stages/baselines_images.py, stages/common.py, fewbits/data/parts.py,
       fewbits/errors.py, fewbits/evaluation/curves.py, fewbits/evaluation/image_baselines.py,
       fewbits/evaluation/mosaics.py,
       fewbits/evaluation/quality.py, fewbits/evaluation/results.py, fewbits/image/limits.py,
       fewbits/image/losses.py, fewbits/image/settings.py, fewbits/pictures/distortion.py,
       fewbits/settings.py, fewbits/system, fewbits/training/history.py]
    params: ["${branch}.test.one_stream", "${branch}.train.loss"]
    outs: ["out/results/${branch}/baselines.json"]

  train_photos:
    <<:
      - &photos
        vars: [branch: photos]
        matrix: {beta: "${photos.betas}", z: "${photos.z_channels}"}
      - *train_images
  export_photos: {<<: [*photos, *export_images]}
  test_photos: {<<: [*photos, *test_images]}
  baselines_photos: {<<: *baselines_images, vars: [branch: photos]}

  train_lossless: # It learns from what the engine sees, so the engine is part of its code.
    cmd: >-
      sh stages/if-on.sh lossless
      python -m stages.train_lossless out/lossless/split
      -- out/lossless/model.safetensors out/lossless/training.json
    deps:
      [out/lossless/split, stages/common.py, stages/train_lossless.py, fewbits/builtin,
       fewbits/coding, fewbits/data/parts.py, fewbits/errors.py, fewbits/formats/fields.py,
       fewbits/kernels, fewbits/lossless, fewbits/modelfile.py, fewbits/rasters/drawings.py,
       fewbits/settings.py, fewbits/system, fewbits/training, fewbits/units.py]
    params: [run, lossless.max_errors, lossless.model, lossless.train]
    outs: [out/lossless/model.safetensors, out/lossless/training.json]

  test_lossless:
    cmd: >-
      sh stages/if-on.sh lossless
      python -m stages.test_lossless out/lossless/split out/lossless/model.safetensors
      out/lossless/training.json -- out/results/lossless/model.json
    deps:
      [out/lossless/split, out/lossless/model.safetensors, out/lossless/training.json,
       stages/common.py, stages/test_lossless.py, fewbits/builtin, fewbits/coding,
       fewbits/data/parts.py, fewbits/errors.py, fewbits/evaluation, fewbits/formats,
       fewbits/kernels, fewbits/lossless, fewbits/modelfile.py, fewbits/pictures, fewbits/rasters,
       fewbits/settings.py, fewbits/system, fewbits/training/history.py, fewbits/units.py]
    params: [lossless.max_errors, lossless.test]
    outs: [out/results/lossless/model.json]

  baselines_lossless:
    cmd: >-
      sh stages/if-on.sh lossless
      python -m stages.baselines_lossless out/lossless/split -- out/results/lossless/baselines.json
    deps:
      [out/lossless/split, stages/baselines_lossless.py, stages/common.py, fewbits/data/parts.py,
       fewbits/errors.py, fewbits/evaluation, fewbits/lossless/limits.py,
       fewbits/lossless/settings.py, fewbits/settings.py, fewbits/system,
       fewbits/training/history.py]
    params: [lossless.max_errors, lossless.test]
    outs: [out/results/lossless/baselines.json]

  tidy:
    cmd: python -m stages.tidy -- out/results/cells.txt metrics/noise.json
    deps:
      [stages/common.py, stages/tidy.py, fewbits/errors.py, fewbits/image/limits.py,
       fewbits/image/settings.py, fewbits/lossless/limits.py, fewbits/lossless/settings.py,
       fewbits/params.py, fewbits/settings.py, fewbits/system,
       fewbits/text/limits.py, fewbits/text/settings.py]
    params: [digits.betas, digits.z_channels, photos.betas, photos.z_channels]
    outs:
      - out/results/cells.txt: {persist: true} # so that DVC runs it, and never just restores it
      - metrics/noise.json: {persist: true, cache: false} # `fewbits noise` fills it

  report:
    cmd: python -m stages.report out/results metrics/noise.json -- metrics out/report/index.html
    deps:
      [out/results, metrics/noise.json, stages/common.py, stages/report.py, fewbits/data/parts.py,
       fewbits/errors.py, fewbits/evaluation/course.py, fewbits/evaluation/curves.py,
       fewbits/evaluation/noise.py, fewbits/evaluation/results.py, fewbits/image/limits.py,
       fewbits/image/settings.py, fewbits/lossless/limits.py, fewbits/lossless/settings.py,
       fewbits/params.py, fewbits/report, fewbits/settings.py,
       fewbits/system, fewbits/text/limits.py, fewbits/text/settings.py,
       fewbits/training/history.py]
    params:
      - params.yaml:
    outs:
      - out/report/index.html
      - metrics/test_sets.json: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}
    plots:
      - metrics/text.csv: {cache: false, template: plots/text.json, x: bits_per_byte, y: method}
      - metrics/images.csv: {cache: false, template: plots/curves.json, x: bpp, y: psnr}
      - metrics/lossless.csv: {cache: false, template: plots/lossless.json, x: bpp, y: method}
      - metrics/training.csv: {cache: false, template: plots/training.json, x: step, y: validation}
      - metrics/curves.png: {cache: false}
