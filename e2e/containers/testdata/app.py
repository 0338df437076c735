import os
from typing import Any

import boto3

# With no region, this raises.
client = boto3.client("dynamodb")


def handler(event: dict[str, Any], context: Any) -> dict[str, Any]:
    if event["rawPath"] == "/fail":
        raise ValueError("on purpose")
    return {
        "query": event.get("queryStringParameters"),
        "region": client.meta.region_name,
        "arn": context.invoked_function_arn,
        "handler": os.environ["_HANDLER"],
        "root": os.environ["LAMBDA_TASK_ROOT"],
        "trace": os.environ["_X_AMZN_TRACE_ID"],
    }
