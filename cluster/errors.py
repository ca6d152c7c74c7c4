"""What can go wrong with the cluster. Each message names the cause and the remedy."""


class ClusterError(Exception):
    """A request that the cluster cannot carry out as it is set up."""


class Unavailable(ClusterError):
    """Part of the cluster cannot be reached now. The same request may succeed later."""


class Unreachable(Unavailable):
    """One actor is dead, or has been silent for too long."""


class Outdated(ClusterError):
    """The gallery's model was switched after these templates had been extracted."""
