-- Turns a call that has passed every check to the gateway's queue. The entry script has marked those that are for it.

function envoy_on_request(call)
  local info, headers = call:streamInfo(), call:headers()
  local known = info:dynamicMetadata()
  local queued = (known:get("tappet") or {}).queued
  if not queued then return end
  local claims = (known:get("envoy.filters.http.jwt_authn") or {}).claims
  if claims then headers:replace("x-tappet-caller", "token " .. tostring(claims.sub or ""):sub(1, 1024):gsub("%c", "?")) end
  -- A route is named for its tag. One with no name answers by itself, or is the queue's already.
  local tag = info:routeName()
  if tag == "" then return end
  local named = headers:get(queued.tag_header) or ""
  -- So does that of a function which is pinned to another tag than the call names.
  if named ~= "" and named ~= tag and not (queued.any_tag and tag == "default") then return end
  headers:replace("x-tappet-queued-tag", tag)
  headers:replace("x-tappet-named", named)
  headers:replace("x-tappet-function", "queue")
end
