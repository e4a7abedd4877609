"""Finds ways around walls. It knows no simulator, and its searches are compiled so that a kernel can call them."""
