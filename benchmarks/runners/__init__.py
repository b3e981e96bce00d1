"""How each tool is called: a folder for each interface, and in it a file for each tool.

A runner is named after its tool's distribution, and imports that tool at the top, where the time
is recorded apart. Its `run(job)` is what is timed, and returns the figures by name. Work that
should not be timed, such as building arrays, goes in a `load(job)` that returns further arguments
for `run`.
"""
