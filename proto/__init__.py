"""The gRPC contract, its generated stubs, and the limits that both sides keep to."""

MAX_IMAGE_BYTES = 64 << 20
MAX_MESSAGE_BYTES = MAX_IMAGE_BYTES + (8 << 20)
MAX_MODEL_BYTES = 1 << 30
MAX_COMPOSITES = 8
MAX_IDS = 10_000
MAX_OFFER = 5000
PROFILE_FORMAT = 1
NOTICE = "Leads only: this is not an identification, and not probable cause."
# The outcomes of a verification.
CONSISTENT, NEEDS_REVIEW = "consistent", "needs review"
# The kinds of signed statement.
RECEIPT, CHECKPOINT = "expungement receipt", "audit checkpoint"
# The name in every coordinator's certificate. Trust comes from the deployment's own authority.
SERVER_NAME = "coordinator.sketchid"
# Trailers. The first marks an error as the coordinator's own, and not the network's.
CAUSE = "sketchid-cause"
RETRY_HINT = "grpc-retry-pushback-ms"

CHANNEL_OPTIONS = [
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Both sides ping, so that a link that has gone dead ends its calls.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 40_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
]
