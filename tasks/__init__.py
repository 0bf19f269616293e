"""The nodes: one verb each, a slice of state in and a typed result out."""
