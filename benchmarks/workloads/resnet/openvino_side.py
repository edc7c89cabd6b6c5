from harness.openvino_side import OpenVinoSide

OpenVinoSide().classify()
