-- Follows activation.lua. As in OpenWhisk, a result with the field "error" is an application error, whatever its status.

-- Returns the JSON of that field, if the body is an object that has it.
local function error_in(body)
  local at = body:match("^%s*{()")
  if not at or skip_space(body, skip_value(body, 1, 0)) ~= #body + 1 then return nil end
  while at do
    local name = skip_space(body, at)
    local value = body:match("^:()", skip_space(body, skip_string(body, name)) or #body + 1)
    if not value then return nil end
    local after = skip_value(body, value, 1)
    if body:sub(name, name + 6) == '"error"' then return body:sub(value, after - 1) end
    at = body:match("^%s*,()", after)
  end
end

local wrap_reply = envoy_on_response

function envoy_on_response(reply)
  local call = (reply:streamInfo():dynamicMetadata():get("tappet") or {}).openwhisk
  if call and call.blocking and tonumber(reply:headers():get(":status")) < 400 then
    local buffer = reply:body(true)
    local found = error_in(buffer:getBytes(0, buffer:length()))
    if found then
      buffer:setBytes('{"error":' .. found .. "}")
      reply:headers():replace(":status", "502")
    end
  end
  return wrap_reply(reply)
end
