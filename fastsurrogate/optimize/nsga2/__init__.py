"""An evolutionary search, for problems with too many inputs for a grid."""
