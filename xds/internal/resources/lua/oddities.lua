-- Sees only requests that are odd in one of these ways.

local function refuse(call, message)
  call:respond({[":status"] = "400", ["x-tappet-error"] = "bad_request", ["content-type"] = "application/json"},
    '{"error":"bad_request","message":"' .. message .. '"}\n')
end

function envoy_on_request(call)
  local headers = call:headers()
  if headers:get(":method") == "CONNECT" then return refuse(call, "the gateway opens no tunnel for CONNECT") end
  if headers:get(":authority"):find(",") then return refuse(call, "the request names more than one host") end
  -- HTTP/2 takes raw bytes in a query, but a hop in HTTP/1.1 would not.
  headers:replace(":path", (headers:get(":path"):gsub("[\128-\255]", function(c) return ("%%%02X"):format(c:byte()) end)))
end
