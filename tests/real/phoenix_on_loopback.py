"""Starts Phoenix without its gRPC server, which would listen on every interface."""

import sys

from phoenix.server.grpc_server import GrpcServer
from phoenix.server.main import main


async def stay_off(server):
    pass


GrpcServer.__aenter__ = stay_off
sys.exit(main())
