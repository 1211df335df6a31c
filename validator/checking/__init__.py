"""Compares a row's Triton side with eager PyTorch, and repairs its wrapper. All of it imports torch."""
