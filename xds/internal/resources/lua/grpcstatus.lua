-- Gives one of our errors its own gRPC status and a plain message, where Envoy has derived them from the HTTP reply.
-- "statuses" is written above, by code.

local function unescape(text)
  return (text:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end))
end

local function escape(text)
  return (text:gsub("[^ -$&-~]", function(c) return ("%%%02X"):format(c:byte()) end))
end

local function unquote(code, rest)
  local point = code == "u" and tonumber(rest, 16)
  if point and point < 128 then return string.char(point) end
  return (code:find('["\\/]') and code or "\\" .. code) .. rest
end

function envoy_on_response(reply)
  local headers = reply:headers()
  local status = statuses[headers:get("x-tappet-error") or ""]
  if not status or not headers:get("grpc-status") then return end
  headers:replace("grpc-status", status)
  local message = unescape(headers:get("grpc-message") or ""):match('^{.*"message":"(.*)"}%s*$')
  if message then headers:replace("grpc-message", escape(message:gsub("\\(.)(%x?%x?%x?%x?)", unquote))) end
end
