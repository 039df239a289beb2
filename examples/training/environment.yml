name: fpga-host-training
channels:
  - conda-forge
dependencies:
  - python
  - numpy
  - onnx
  - pytorch-cpu
