-- Answers preflights, and lets the pages of the allowed origins read replies. "cors" is written above.

local function is_allowed(origin)
  if cors.exact[origin] or cors.exact["*"] then return true end
  for _, pattern in ipairs(cors.patterns) do
    if origin:find(pattern) then return true end
  end
  return false
end

function envoy_on_request(call)
  local headers = call:headers()
  local origin = headers:get("origin")
  if not origin then return end
  local allowed = #origin <= 300 and is_allowed(origin)
  if allowed then call:streamInfo():dynamicMetadata():set("tappet", "origin", origin) end
  local method = headers:get("access-control-request-method")
  if headers:get(":method") ~= "OPTIONS" or not method then return end
  if not allowed then
    return call:respond({[":status"] = "403", ["x-tappet-error"] = "forbidden", ["content-type"] = "application/json", vary = "origin"},
      '{"error":"forbidden","message":"the origin of the page is not among the origins of cors"}\n')
  end
  call:respond({
    [":status"] = "204",
    vary = "origin, access-control-request-method, access-control-request-headers",
    ["access-control-allow-origin"] = origin,
    ["access-control-allow-credentials"] = cors.credentials and "true" or nil,
    ["access-control-allow-methods"] = method,
    ["access-control-allow-headers"] = headers:get("access-control-request-headers"),
    ["access-control-max-age"] = cors.max_age,
  })
end

-- The gateway alone decides, so what a function says of origins goes.
function envoy_on_response(reply)
  local headers = reply:headers()
  local origin = (reply:streamInfo():dynamicMetadata():get("tappet") or {}).origin
  for _, name in ipairs({"allow-origin", "allow-credentials", "expose-headers"}) do headers:remove("access-control-" .. name) end
  headers:add("vary", "origin")
  if not origin then return end
  -- With cookies, a browser takes a star for a name. The id is added later.
  local names = {"x-request-id"}
  for name in pairs(headers) do
    if cors.credentials and not name:find("^:") then names[#names + 1] = name end
  end
  headers:add("access-control-allow-origin", origin)
  headers:add("access-control-expose-headers", cors.credentials and table.concat(names, ",") or "*")
  if cors.credentials then headers:add("access-control-allow-credentials", "true") end
end
