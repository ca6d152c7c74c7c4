"""The workbench: pages, and a server on loopback that passes their calls to the gRPC API."""
