"""One module for each format that `playhead import` recognises."""
