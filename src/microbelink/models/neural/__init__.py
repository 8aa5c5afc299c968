"""Graph neural networks. Only the `*_network` modules import PyTorch at module level."""
