"""With no argument a gRPC function, and with the gateway's address its client."""
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

if len(sys.argv) == 1:
    server = grpc.server(ThreadPoolExecutor(4))
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("demo.Echo", {
        "Say": grpc.unary_unary_rpc_method_handler(lambda message, _: message),
        "Chat": grpc.stream_stream_rpc_method_handler(lambda messages, _: messages),
    })])
    server.add_insecure_port("127.0.0.1:" + os.environ["PORT"])
    server.start()
    server.wait_for_termination()


def channel(name):
    options = [("grpc.default_authority", name + ".example.com"), ("grpc.enable_http_proxy", 0)]
    return grpc.insecure_channel(sys.argv[1], options)


print(channel("g").unary_unary("/demo.Echo/Say")(b"hi", timeout=80))
print(list(channel("g").stream_stream("/demo.Echo/Chat")(iter([b"a", b"b", b"c"]), timeout=80)))
try:
    channel("forgot").unary_unary("/demo.Echo/Say")(b"hi", timeout=80)
except grpc.RpcError as error:
    print(error.code(), error.details())
