-- Says whose key or token has been accepted. "key_names" is written above, by the end of each key.

function envoy_on_request(call)
  local verified = call:streamInfo():dynamicMetadata()
  local key = key_names[(verified:get("key") or {}).username or ""]
  local subject = ((verified:get("envoy.filters.http.jwt_authn") or {}).claims or {}).sub
  if key then call:headers():replace("x-tappet-key-name", key) end
  if subject then call:headers():replace("x-tappet-subject", (tostring(subject):sub(1, 1024):gsub("%c", "?"))) end
end
