"""The fifteen forensic regions of Tome et al. (2013). Left and right are the viewer's."""
