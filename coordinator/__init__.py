"""The gRPC services: identity, fan-out and merge, the audit, backups and metrics."""

import sketchid.cluster  # noqa: F401  (it sets what gRPC reads when it is imported)
