"""Times detscore against its peers: `python -m benchmarks --help`.

Every measured process imports this file, so it must import nothing.
"""
