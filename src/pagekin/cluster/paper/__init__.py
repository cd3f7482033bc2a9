"""Xu and Weng's method: CARD over usage and topic similarity."""
