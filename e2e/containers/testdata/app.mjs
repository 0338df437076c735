export const plain = async (event) => event.queryStringParameters;

export const streamed = awslambda.streamifyResponse(async (event, stream) => {
  if (event.rawPath === "/fail") throw new Error("on purpose");
  if (event.rawPath === "/prelude") {
    stream = awslambda.HttpResponseStream.from(stream, {statusCode: 201, headers: {"content-type": "text/event-stream"}});
  } else {
    stream.setContentType("text/event-stream");
  }
  stream.write("first\n");
  await fetch(event.queryStringParameters.signal);
  if (event.rawPath === "/break") throw new Error("part of the way");
  stream.end("second\n");
});
