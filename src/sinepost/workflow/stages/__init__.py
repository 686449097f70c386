"""One thin wrapper a stage: read its inputs, call the package, write its outputs."""
