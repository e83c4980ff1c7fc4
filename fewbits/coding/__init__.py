"""Entropy coders over integer frequencies. They know no model.

Each `code_*` function runs in both directions: it encodes the symbol that it is given, or ignores
it and decodes one, and returns the symbol. So a codec walks its model through one piece of code.
"""
