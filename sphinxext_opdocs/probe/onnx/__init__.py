"""What a worker needs to run small models in onnxruntime. It imports no torch."""
