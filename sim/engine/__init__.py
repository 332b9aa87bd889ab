"""The one engine: every rule of the game, as kernels that `native` compiles.

A kernel is a plain function over integers and the block of words described in `layout`.
"""
