"""From a user's file or DataFrame to a `Table`. Nothing here knows of graphs.

Every guess here and in `glaudio.sources` follows one rule. A reading is taken when the evidence leaves only that
one. When another fits as well, `glaudio.errors.ambiguity` shows both, and names the flag that decides.
"""
