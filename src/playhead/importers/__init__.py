"""Other tools' exports and APIs, turned into spans.

`files` finds the records in a file, `reader` gives each to the module in `vendors` that turns it into spans, and
`pipeline` hands those to the same ingest as live ones.
Nothing here reads a payload: the dialects do that, once for every source.
"""
