"""What one span says, whichever convention it follows.

A file in `conventions` names the attributes that hold each fact. The readers here know the shapes that payloads
take, and never ask who produced them: one span often mixes several conventions.
"""
