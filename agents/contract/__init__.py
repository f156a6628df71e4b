"""An output contract: which schemas may be one, and whether an answer keeps it. No Django here."""
