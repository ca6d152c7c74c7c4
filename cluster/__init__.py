"""All of Ray: shard and enrollment actors, placement and replicas."""

from sketchid.cluster import environment

# Ray and gRPC read their settings when they are imported, which this package's modules do.
environment.close_ray()
