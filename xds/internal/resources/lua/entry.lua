-- Turns other platforms' ways of calling into /function/NAME, and finds the caller's key. "config" is written above.

local function send_to(headers, place) headers:replace("x-tappet-function", place) end

-- "path" is the end of the request's own. What comes before it is the prefix.
local function call_function(headers, name, path, query)
  if #name > 63 or not name:find("^%w[%w_.-]*$") then return send_to(headers, "unknown") end
  local target = "/function/" .. (config.aliases[name:lower()] or name) .. path
  local asked = headers:get(":path"):match("^[^?]*")
  headers:replace("x-tappet-prefix", asked:sub(1, #asked - #path) .. "/")
  headers:replace(":path", target .. query)
  send_to(headers, target .. "/-")
end

local function follow_route(headers, path, query)
  local host = headers:get(":authority"):lower():gsub(":%d+$", ""):gsub("%.$", "")
  for _, route in ipairs(config.routes) do
    local by_host = host:match(route.host)
    local _, last, by_path = (path .. "/"):find(route.path)
    if by_host and last then
      -- A gRPC server needs the service's name, by which the route has found it.
      local is_service = (headers:get("content-type") or ""):find("^application/grpc") and path:find("^/[^/]+/[^/]+$")
      call_function(headers, route.name or by_path or by_host, is_service and path or path:sub(last), query)
      return true
    end
  end
end

local function call_openfaas(headers, path, query)
  local prefix, name, rest = path:match("^/([%a-]-)function/([^/]*)(.*)")
  if prefix == "async-" then
    headers:replace("x-tappet-async", "openfaas")
  elseif prefix ~= "" then
    return false
  end
  call_function(headers, name:match("^(.+)%.openfaas%-fn$") or name, rest, query)
  return true
end

local function call_openwhisk(call, path, query)
  local headers = call:headers()
  local namespace, action = path:match("^/api/v1/namespaces/([^/]+)/actions/(%w[%w_./-]*)$")
  if headers:get(":method") ~= "POST" or namespace ~= "_" and namespace ~= config.namespace then return false end
  local options, kept = {}, {}
  for pair in query:sub(2):gmatch("[^&]+") do
    local key, value = pair:match("^([^=]*)=?(.*)")
    if key == "blocking" or key == "result" or key == "timeout" then options[key] = value:lower() else kept[#kept + 1] = pair end
  end
  call_function(headers, (action:gsub("/", ".")), "", #kept > 0 and "?" .. table.concat(kept, "&") or "")
  -- A result that is compressed could not be wrapped.
  headers:remove("accept-encoding")
  if options.blocking ~= "true" then headers:replace("x-tappet-async", "openwhisk") end
  call:streamInfo():dynamicMetadata():set("tappet", "openwhisk", {
    namespace = config.namespace, action = action, start = call:timestamp(), bare = options.result == "true", blocking = options.blocking == "true",
  })
  return true
end

local function mark_for_queue(call)
  call:streamInfo():dynamicMetadata():set("tappet", "queued", {tag_header = config.queue.tag_header, any_tag = config.queue.any_tag or false})
end

-- A platform of the caller's kind keeps the asynchronous calls of its own functions.
local function choose_queue(call)
  local headers, queue = call:headers(), config.queue
  local kind = headers:get("x-tappet-async")
  if not kind or not queue then return end
  local name = (headers:get(":path"):match("^/function/([^/?]*)") or ""):lower()
  if not (queue[kind] and (queue.whose[name] or queue.whose["*"]) == "theirs") then mark_for_queue(call) end
end

local function ask_queue(call, path)
  if not config.queue then return false end
  local id = path:match("^/api/v1/namespaces/[^/]+/activations/(%x+)")
  local is_activation = id and #id == 32 and id:sub(1, #config.queue.activation_prefix) == config.queue.activation_prefix
  if not is_activation and not path:find("^/calls/") then return false end
  mark_for_queue(call)
  send_to(call:headers(), "queue")
  return true
end

-- Lists what may pass, since each platform has more ways to run a function than its action path.
local function is_management(method, path)
  if path:gsub("%%20", ""):gsub("%%40", ""):find("[^%w_@./-]") or path:find("//") or path:find("/%.") then return false end
  if config.management == "openfaas" then return path:find("^/system/") or path == "/healthz" end
  if config.management ~= "openwhisk" or not (path .. "/"):find("^/api/v1/namespaces/") then return false end
  return method == "GET" or method == "PUT" or method == "DELETE" or method == "POST" and path:find("^/api/v1/namespaces/[^/]+/rules/[^/]+$")
end

-- Any of the OpenWhisks may have an activation.
local function seek_activation(headers, path)
  local id, part = path:match("^/api/v1/namespaces/[^/]+/activations/(%x+)(.*)")
  if not config.activations or headers:get(":method") ~= "GET" or not id or #id ~= 32 then return false end
  if part ~= "" and part ~= "/result" and part ~= "/logs" then return false end
  headers:replace("x-tappet-activation", path)
  headers:replace(":path", config.activations)
  return true
end

-- Hands a key or a token to the filter that checks it. A key goes no further than that.
local function find_credentials(call)
  local headers = call:headers()
  local key = config.keys and headers:get("x-api-key")
  local scheme, value = (headers:get("authorization") or ""):match("^(%a+) +(%S+)$")
  scheme = scheme and scheme:lower()
  if key then
    headers:remove("x-api-key")
  elseif scheme == "bearer" and config.jwt and (not config.keys or value:find("^ey[^.]*%.[^.]+%.")) then
    return headers:replace("x-tappet-jwt", value)
  elseif config.keys and (scheme == "basic" or scheme == "bearer") then
    key = scheme == "basic" and from_base64(value) or value
    headers:remove("authorization")
  else
    return send_to(headers, "unauthenticated")
  end
  local id = key:sub(-config.key_end):gsub(".", function(c) return ("%02x"):format(c:byte()) end)
  -- The queue gets this only once the key has been accepted.
  if (call:streamInfo():dynamicMetadata():get("tappet") or {}).queued then
    headers:replace("x-tappet-caller", "key " .. (config.queue.key_names[id] or ""))
  end
  headers:replace("x-tappet-key", "Basic " .. call:base64Escape(id .. ":" .. key))
end

function envoy_on_request(call)
  local headers = call:headers()
  local path, query = headers:get(":path"):match("^([^?]*)(.*)")
  local found = follow_route(headers, path, query) or call_openfaas(headers, path, query) or ask_queue(call, path)
  local openwhisk = not found and call_openwhisk(call, path, query)
  if not found and not openwhisk and is_management(headers:get(":method"), path) then
    for _, name in ipairs({"x-http-method-override", "x-http-method", "x-method-override"}) do headers:remove(name) end
    return send_to(headers, seek_activation(headers, path) and "activations" or "management")
  end
  choose_queue(call)
  if config.keys or config.jwt then find_credentials(call) end
  -- That is the client's key for one platform, and the call may go to any.
  if openwhisk then headers:remove("authorization") end
end
