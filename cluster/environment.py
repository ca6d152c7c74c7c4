"""The environment variables that keep Ray closed, quiet and quick. Nothing here imports Ray."""

import os
import secrets
from pathlib import Path

NODE_LABEL = "sketchid-node"
DATA_VARIABLE = "SKETCHID_NODE_DATA"

SETTINGS = {
    # Ray would find its own address by opening a socket towards a public resolver. With this
    # it takes loopback, unless it is told an address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    # Whoever reaches Ray's ports can run code.
    "RAY_AUTH_MODE": "token",
    # Under `uv run`, Ray would copy the working folder, data included.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Photos travel inside the calls: the object store could spill them to plain files.
    "RAY_max_direct_call_object_size": str(400 << 20),
    "RAY_task_rpc_inlined_bytes_limit": str(400 << 20),
    "RAY_worker_niceness": "0",
    "RAY_memory_monitor_refresh_ms": "0",  # it would take a shard's index for a leak
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_health_check_initial_delay_ms": "2000",
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_timeout_ms": "2000",
    "RAY_health_check_failure_threshold": "4",
    "RAY_gcs_rpc_server_reconnect_timeout_s": "8",
    "RAY_kill_worker_timeout_milliseconds": "1000",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    "GRPC_ENABLE_FORK_SUPPORT": "0",  # with it, starting Ray beside a gRPC server often hangs
}


def close_ray() -> None:
    os.environ.update(SETTINGS)
    if "RAY_AUTH_TOKEN_PATH" not in os.environ:
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))


def stores_folder() -> Path:
    """Where the node that this process runs on keeps its stores."""
    return Path(os.environ[DATA_VARIABLE], "shards")


def mirror_folder() -> Path:
    """Where it keeps its copy of the coordinator's folder."""
    return Path(os.environ[DATA_VARIABLE], "mirror")
