"""From trials to a verdict, with no I/O.

`checks` pairs the two sides' scores. `evidence` weighs one check on one case and `cohort` one check on them all; each
also says which trials it still needs. `verdict` is the way in. `steps` lines two sessions up for a reader.
"""
