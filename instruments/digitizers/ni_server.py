"""The link to NI's gRPC device server."""

from typing import Any

from instruments.ni_package import importing_ni

with importing_ni():
    import grpc
    from nidaqmx import GrpcSessionOptions

_OPTIONS = {
    "grpc.max_receive_message_length": 1 << 26,
    "grpc.enable_http_proxy": 0,
    # A shared pool would make a new link wait because an old one has failed.
    "grpc.use_local_subchannel_pool": 1,
}


class ServerLink(grpc.UnaryUnaryClientInterceptor):
    """It gives each call a deadline. NI's package sets none, and would wait for ever."""

    def __init__(self, host: str, port: int, deadline_s: float) -> None:
        self.deadline_s = deadline_s
        plain = grpc.insecure_channel(f"dns:///{host}:{port}", list(_OPTIONS.items()))
        self._channel = grpc.intercept_channel(plain, self)

    def session(self, name: str = "") -> GrpcSessionOptions:
        return GrpcSessionOptions(self._channel, name)

    def close(self) -> None:
        self._channel.close()

    def intercept_unary_unary(self, continuation: Any, details: Any, request: Any) -> Any:
        return continuation(details._replace(timeout=self.deadline_s), request)
