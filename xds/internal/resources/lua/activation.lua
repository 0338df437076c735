-- Gives an OpenWhisk client the reply that it expects, whatever ran the call.

local function quote(text)
  return '"' .. text:gsub('[%c"\\]', function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
end

local skip_value

local function skip_string(text, at)
  if text:sub(at, at) ~= '"' then return nil end
  while true do
    at = text:find('[%z\1-\31"\\]', at + 1)
    if not at or text:sub(at, at) == '"' then return at and at + 1 end
    if not (text:find('^\\["\\/bfnrt]', at) or text:find("^\\u%x%x%x%x", at)) then return nil end
    at = at + 1
  end
end

local function skip_space(text, at) return at and text:match("^[ \t\r\n]*()", at) end

local function skip_members(text, at, close, depth)
  at = skip_space(text, at + 1)
  if text:sub(at, at) == close then return at + 1 end
  while at do
    if close == "}" then
      at = skip_space(text, skip_string(text, skip_space(text, at)))
      at = at and text:match("^:()", at)
    end
    at = at and skip_space(text, skip_value(text, at, depth + 1))
    if at and text:sub(at, at) == close then return at + 1 end
    at = at and text:match("^,()", at)
  end
end

-- Returns the place after the JSON value that starts at or after "at", or nil if there is none.
function skip_value(text, at, depth)
  at = skip_space(text, at)
  local close = ({["{"] = "}", ["["] = "]"})[text:sub(at, at)]
  if close then return depth < 200 and skip_members(text, at, close, depth) or nil end
  local number = text:match("^%-?0()", at) or text:match("^%-?[1-9]%d*()", at)
  number = number and (text:match("^%.%d+()", number) or number)
  return number and (text:match("^[eE][+-]?%d+()", number) or number)
    or skip_string(text, at) or text:match("^true()", at) or text:match("^false()", at) or text:match("^null()", at)
end

-- An action's result is a JSON object or array. Anything else becomes one field of an object.
local function result_of(body, success)
  local is_json = skip_space(body, skip_value(body, 1, 0)) == #body + 1
  if is_json and (success and body:find("^%s*[{%[]") or body:find('^%s*{%s*"error"%s*:')) then return body end
  return (success and '{"body":' or '{"error":') .. (is_json and body or quote(body)) .. "}"
end

local function activation(reply, call, result, success)
  local id = reply:headers():get("x-openwhisk-activation-id") or (reply:headers():get("x-request-id") or ""):gsub("-", "")
  local ended = reply:timestamp()
  if #id ~= 32 then id = ("%016x%08x%08x"):format(ended, math.random(0, 2 ^ 31 - 1), math.random(0, 2 ^ 31 - 1)) end
  reply:headers():replace("x-openwhisk-activation-id", id)
  return ('{"namespace":%s,"name":%s,"version":"0.0.1","activationId":%s,"start":%d,"end":%d,"duration":%d,"logs":[],"publish":false,'
    .. '"annotations":[{"key":"path","value":%s}],"response":{"status":"%s","statusCode":%d,"success":%s,"result":'):format(
      quote(call.namespace), quote(call.action:match("[^/]*$")), quote(id), call.start, ended, ended - call.start,
      quote(call.namespace .. "/" .. call.action), success and "success" or "application error", success and 0 or 1, tostring(success)) .. result .. "}}"
end

function envoy_on_response(reply)
  local call = (reply:streamInfo():dynamicMetadata():get("tappet") or {}).openwhisk
  if not call then return end
  local status, code = tonumber(reply:headers():get(":status")), reply:headers():get("x-tappet-error")
  -- OpenWhisk's own answer to a call that it has not finished has no result to wrap.
  if not code and (not call.blocking or status == 202 and reply:headers():get("x-openwhisk-activation-id")) then return end
  local buffer = reply:body(true)
  local body, success = buffer:getBytes(0, buffer:length()), status < 400
  if code then
    body = '{"error":' .. (body:match('"message":(".*")}%s*$') or '""') .. ',"code":' .. quote(code) .. "}"
  else
    body = result_of(body, success)
    body = call.bare and body or activation(reply, call, body, success)
    reply:headers():replace(":status", success and "200" or "502")
  end
  buffer:setBytes(body)
  reply:headers():replace("content-type", "application/json")
  reply:headers():replace("content-length", tostring(#body))
end
