"""The model's tools. Each module here defines some, and `registry` finds them.

Unlike the rest of `assistant`, they may use the database and the network.
"""
