# Each stage lists the code that it imports; tests/test_structure.py checks the lists. In a command,
# the outputs follow "--". The splits come first, so that bad data stops a run early.
# The photos' stages are the digits', with another value of ${branch}.
stages:
  split_text:
    cmd: python -m stages.split_text -- out/text/split
    deps:
      ["${text.data}", data/SHA256SUMS, stages/common.py, stages/split_text.py, fewbits/__init__.py,
       fewbits/data, fewbits/errors.py, fewbits/settings.py, fewbits/system,
       fewbits/text/__init__.py, fewbits/text/limits.py, fewbits/text/settings.py,
       fewbits/text/splitting.py]
    params: [run.seed, text.enabled, text.data, text.split]
    outs: [out/text/split]

  split_digits: &split_images
    vars: [branch: digits]
    cmd: python -m stages.split_images ${branch} -- out/${branch}/split
    deps:
      ["${digits.data}", data/SHA256SUMS, stages/common.py, stages/split_images.py,
       fewbits/__init__.py, fewbits/data, fewbits/errors.py, fewbits/image/__init__.py,
       fewbits/image/limits.py, fewbits/image/settings.py, fewbits/image/splitting.py,
       fewbits/pictures, fewbits/settings.py, fewbits/system]
    params:
      - run.seed
      - ${branch}.enabled
      - ${branch}.data
      - ${branch}.split
      - ${branch}.test.max_pixels
    outs: ["out/${branch}/split"]

  split_photos:
    <<: *split_images
    vars: [branch: photos]
    deps:
      ["${photos.data}", data/SHA256SUMS, stages/common.py, stages/split_images.py,
       fewbits/__init__.py, fewbits/data, fewbits/errors.py, fewbits/image/__init__.py,
       fewbits/image/limits.py, fewbits/image/settings.py, fewbits/image/splitting.py,
       fewbits/pictures, fewbits/settings.py, fewbits/system]

  train_text:
    cmd: >-
      python -m stages.train_text out/text/split
      -- out/text/network.safetensors out/text/training.json
    deps:
      [out/text/split, stages/common.py, stages/train_text.py, fewbits/__init__.py,
       fewbits/data/__init__.py, fewbits/data/parts.py, fewbits/errors.py, fewbits/modelfile.py,
       fewbits/settings.py, fewbits/system, fewbits/text/__init__.py, fewbits/text/limits.py,
       fewbits/text/networks, fewbits/text/sampling.py, fewbits/text/settings.py,
       fewbits/text/training.py, fewbits/training]
    params: [run, text.enabled, text.model, text.train, text.sample]
    outs: [out/text/network.safetensors, out/text/training.json]

  export_text:
    cmd: >-
      python -m stages.export_text out/text/split out/text/network.safetensors
      -- out/text/model.safetensors
    deps:
      [out/text/split, out/text/network.safetensors, stages/common.py, stages/export_text.py,
       fewbits/__init__.py, fewbits/coding, fewbits/data, fewbits/errors.py, fewbits/formats,
       fewbits/kernels, fewbits/modelfile.py, fewbits/settings.py, fewbits/system,
       fewbits/text/__init__.py, fewbits/text/codec, fewbits/text/exact, fewbits/text/export.py,
       fewbits/text/limits.py, fewbits/text/sampling.py, fewbits/text/settings.py]
    params: [text.enabled]
    outs: [out/text/model.safetensors]

  test_text:
    cmd: >-
      python -m stages.test_text out/text/split out/text/model.safetensors out/text/training.json
      -- out/results/text/model.json
    deps:
      [out/text/split, out/text/model.safetensors, out/text/training.json, stages/common.py,
       stages/test_text.py, fewbits/__init__.py, fewbits/coding, fewbits/data, fewbits/errors.py,
       fewbits/evaluation, fewbits/formats, fewbits/kernels, fewbits/modelfile.py,
       fewbits/settings.py, fewbits/system, fewbits/text/__init__.py, fewbits/text/codec,
       fewbits/text/exact, fewbits/text/limits.py, fewbits/text/sampling.py,
       fewbits/text/settings.py, fewbits/training]
    params: [text.enabled, text.test]
    outs: [out/results/text/model.json]

  baselines_text:
    cmd: python -m stages.baselines_text out/text/split -- out/results/text/baselines.json
    deps:
      [out/text/split, stages/baselines_text.py, stages/common.py, fewbits/__init__.py,
       fewbits/data, fewbits/errors.py, fewbits/evaluation/__init__.py,
       fewbits/evaluation/results.py, fewbits/evaluation/text_baselines.py, fewbits/formats,
       fewbits/settings.py, fewbits/system, fewbits/text/__init__.py, fewbits/text/limits.py,
       fewbits/text/settings.py, fewbits/training]
    params: [text.enabled, text.test]
    outs: [out/results/text/baselines.json]

  train_digits: &train_images
    <<: &digits
      vars: [branch: digits]
      matrix: {beta: "${digits.betas}", z: "${digits.z_channels}"}
    cmd: >-
      python -m stages.train_images ${branch} ${item.beta} ${item.z} out/${branch}/split
      -- out/${branch}/b${item.beta}_z${item.z}/network.safetensors
      out/${branch}/b${item.beta}_z${item.z}/training.json
    deps:
      ["out/${branch}/split", stages/common.py, stages/train_images.py, fewbits/__init__.py,
       fewbits/data/__init__.py, fewbits/data/parts.py, fewbits/errors.py,
       fewbits/image/__init__.py, fewbits/image/limits.py, fewbits/image/networks,
       fewbits/image/settings.py, fewbits/image/training.py, fewbits/modelfile.py,
       fewbits/settings.py, fewbits/system, fewbits/training]
    params: [run, "${branch}.enabled", "${branch}.model", "${branch}.train"]
    outs:
      - out/${branch}/b${item.beta}_z${item.z}/network.safetensors
      - out/${branch}/b${item.beta}_z${item.z}/training.json

  export_digits: &export_images
    <<: *digits
    cmd: >-
      python -m stages.export_images ${branch}
      out/${branch}/b${item.beta}_z${item.z}/network.safetensors
      -- out/${branch}/b${item.beta}_z${item.z}/model.safetensors
    deps:
      ["out/${branch}/b${item.beta}_z${item.z}/network.safetensors", stages/common.py,
       stages/export_images.py, fewbits/__init__.py, fewbits/errors.py, fewbits/image/__init__.py,
       fewbits/image/exact, fewbits/image/export.py, fewbits/image/limits.py,
       fewbits/image/networks, fewbits/image/settings.py, fewbits/kernels, fewbits/modelfile.py,
       fewbits/settings.py, fewbits/system]
    params: ["${branch}.enabled"]
    outs: ["out/${branch}/b${item.beta}_z${item.z}/model.safetensors"]

  test_digits: &test_images
    <<: *digits
    cmd: >-
      python -m stages.test_images ${branch} out/${branch}/split
      out/${branch}/b${item.beta}_z${item.z}/model.safetensors
      out/${branch}/b${item.beta}_z${item.z}/training.json
      -- out/results/${branch}/b${item.beta}_z${item.z}.json
    deps:
      ["out/${branch}/split", "out/${branch}/b${item.beta}_z${item.z}/model.safetensors",
       "out/${branch}/b${item.beta}_z${item.z}/training.json", stages/common.py,
       stages/test_images.py, fewbits/__init__.py, fewbits/coding, fewbits/data, fewbits/errors.py,
       fewbits/evaluation, fewbits/formats, fewbits/image/__init__.py, fewbits/image/codec,
       fewbits/image/exact, fewbits/image/limits.py, fewbits/image/networks,
       fewbits/image/settings.py, fewbits/kernels, fewbits/modelfile.py, fewbits/pictures,
       fewbits/settings.py, fewbits/system, fewbits/training]
    params: [run.threads, "${branch}.enabled", "${branch}.test"]
    outs: ["out/results/${branch}/b${item.beta}_z${item.z}.json"]

  baselines_digits: &baselines_images
    vars: [branch: digits]
    cmd: >-
      python -m stages.baselines_images ${branch} out/${branch}/split
      -- out/results/${branch}/baselines.json
    deps:
      ["out/${branch}/split", stages/baselines_images.py, stages/common.py, fewbits/__init__.py,
       fewbits/data, fewbits/errors.py, fewbits/evaluation/__init__.py,
       fewbits/evaluation/curves.py, fewbits/evaluation/image_baselines.py,
       fewbits/evaluation/quality.py, fewbits/evaluation/results.py, fewbits/image/__init__.py,
       fewbits/image/limits.py, fewbits/image/settings.py, fewbits/pictures, fewbits/settings.py,
       fewbits/system, fewbits/training]
    params: ["${branch}.enabled", "${branch}.test.one_stream"]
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

  tidy:
    cmd: python -m stages.tidy -- out/results/cells.txt
    deps:
      [stages/common.py, stages/tidy.py, fewbits/__init__.py, fewbits/errors.py,
       fewbits/image/__init__.py, fewbits/image/limits.py, fewbits/image/settings.py,
       fewbits/params.py, fewbits/settings.py, fewbits/system, fewbits/text/__init__.py,
       fewbits/text/limits.py, fewbits/text/settings.py]
    params: [digits.betas, digits.z_channels, photos.betas, photos.z_channels]
    outs:
      - out/results/cells.txt: {persist: true} # so that DVC runs it, and never just restores it

  report:
    cmd: python -m stages.report out/results -- metrics out/report/index.html
    deps:
      [out/results, stages/common.py, stages/report.py, fewbits/__init__.py, fewbits/data,
       fewbits/errors.py, fewbits/evaluation/__init__.py, fewbits/evaluation/course.py,
       fewbits/evaluation/curves.py, fewbits/evaluation/results.py, fewbits/image/__init__.py,
       fewbits/image/limits.py, fewbits/image/settings.py, fewbits/params.py, fewbits/report,
       fewbits/settings.py, fewbits/system, fewbits/text/__init__.py, fewbits/text/limits.py,
       fewbits/text/settings.py, fewbits/training, fewbits/version.py]
    params:
      - params.yaml:
    outs: [out/report/index.html]
    metrics:
      - metrics/summary.json: {cache: false}
    plots:
      - metrics/text.csv: {cache: false, template: plots/text.json, x: bits_per_byte, y: method}
      - metrics/images.csv: {cache: false, template: plots/curves.json, x: bpp, y: psnr}
      - metrics/training.csv: {cache: false, template: plots/training.json, x: step, y: validation}
      - metrics/curves.png: {cache: false}
