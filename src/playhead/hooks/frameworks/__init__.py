"""One file for each framework, named as `hooks.disable` names it. Every module here is loaded."""
