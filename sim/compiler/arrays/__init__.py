"""NumPy, as plain Python that runs during translation and emits code for what it cannot know yet.

Dimensions, axes and types are known then, so loops over them unroll. Sizes and elements may be Words. The
arithmetic is left to NumPy's own inner loops. A sum's last digit depends on how its array lies in memory, so
every function lays out its result as NumPy does.
"""
