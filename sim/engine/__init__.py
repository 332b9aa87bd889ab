"""The kernels that all games share, which `sim.native` compiles.

A kernel is a plain function over integers and the block of words described in `layout`. A game may put its
own in place of any whose first parameter is `game`. Those that are meant for it say that they are hooks.
"""
