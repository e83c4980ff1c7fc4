"""The mixing engine: the network's opinion of each byte, weighed against the text's own past.

A byte is one to three choices among 16, so that each opinion of a choice is one vector.
"""
