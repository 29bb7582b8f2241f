"""Code that runs inside the agent's interpreter, which need not have Playhead installed.

It is loaded there as `playhead_hooks`, so it uses relative imports, the standard library alone, and Python 3.9.
"""
