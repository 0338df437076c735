-- Reads the replies that are OpenWhisk's own, and not an action's.

-- Only OpenWhisk's controller can give these, and only before it has an activation.
local function never_ran(offer, status, headers)
  local ours_rejected = status == 401 and (offer.file or offer.env)
  return offer.kind == "openwhisk" and (status == 404 or status == 429 or status == 503 or ours_rejected)
    and not headers:get("x-openwhisk-activation-id") and (headers:get("content-type") or ""):find("^application/json")
end

-- OpenWhisk stops waiting after a minute, and a script cannot wait in its place.
local function give_up(reply)
  local id = (reply:headers():get("x-openwhisk-activation-id") or ""):gsub("%W", "")
  local body = '{"error":"timeout","message":"OpenWhisk has stopped waiting for the action, which runs on as the activation ' .. id .. '"}\n'
  reply:body(true):setBytes(body)
  reply:headers():remove("content-encoding")
  for key, value in pairs({[":status"] = "504", ["x-tappet-error"] = "timeout", ["content-type"] = "application/json", ["content-length"] = tostring(#body)}) do
    reply:headers():replace(key, value)
  end
end
