"""Everything that a result says, in English. Options stand in it as `Option`s, for an `Interface` to spell."""
