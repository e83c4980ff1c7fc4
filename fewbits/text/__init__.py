"""The text codec. Only network.py needs PyTorch."""
