"""How kernels become machine code, and where that is kept.

Importing Numba would be a third of a short run, so it is imported only to compile. `kernel.py` tells the whole story.
"""
