-- Gives back its status to the reply of a function that has declined a WebSocket.

function envoy_on_response(reply)
  local status = reply:headers():get("x-tappet-declined")
  if not status then return end
  reply:headers():remove("x-tappet-declined")
  reply:headers():replace(":status", status)
end
