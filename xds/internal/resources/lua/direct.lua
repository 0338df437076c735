-- Calls a platform that has no invoker, as the offer says. "functions" is written above, by lower-case name.

local function unescape(text)
  return (text:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end))
end

local function read_offer(text)
  local offer = {}
  for key, value in text:gmatch("(%w+)=([^&]*)") do offer[key] = unescape((value:gsub("%+", " "))) end
  return offer
end

-- Servers differ in what they decode before they resolve "..", so every reading counts.
local function climbs(path)
  for _ = 1, 4 do
    if (path .. "/"):find("[/\\]%.%.[/\\;]") then return true end
    path = unescape(path)
  end
  return path:find("%%%x%x") ~= nil
end

local function why(offer, problem)
  return ("; on " .. offer.worker .. ": " .. problem):gsub("[^ -~]", "?")
end

local function refuse(call, offer, reason, problem)
  call:respond({[":status"] = "503", ["x-tappet-refused"] = reason, ["x-tappet-why"] = problem and why(offer, problem) or nil}, "")
end

local function fail(call, status, code, message)
  call:respond({[":status"] = status, ["x-tappet-error"] = code, ["content-type"] = "application/json"},
    '{"error":"' .. code .. '","message":"' .. message .. '"}\n')
end

local function listed(list, item) return ("," .. list .. ","):find("," .. item .. ",", 1, true) ~= nil end

-- Returns the platform's name for a function, or nil if it lacks it.
local function name_on(offer, name, definition)
  local own = definition.names[offer.key] or definition.names[offer.kind] or name
  if definition.name == "*" and name:find(".", 1, true) then
    own = offer.kind == "openwhisk" and name:find("^%w[%w_-]*%.%w[%w_-]*$") and name:gsub("%.", "/") or nil
  end
  if definition.platform and own and (not offer.functions or listed(offer.functions, own)) then return own end
end

local function hex(text) return (text:gsub(".", function(c) return ("%02x"):format(c:byte()) end)) end

local function prepare(call, offer)
  local headers = call:headers()
  local name, path, query = headers:get(":path"):match("^/function/([^/?]*)([^?]*)(.*)")
  local definition = functions[name:lower()]
  if definition and definition.name ~= name or #name > 63 or not name:find("^%w[%w_.-]*$") then
    return fail(call, "404", "unknown_function", "no function has this name")
  end
  definition = definition or functions["*"]
  local async, ran = headers:get("x-tappet-async"), headers:get("x-tappet-ran") or ""
  local own = definition and name_on(offer, name, definition)
  if listed(ran, hex(offer.worker)) then return refuse(call, offer, "already_ran") end
  if async and async ~= offer.kind then return refuse(call, offer, "wrong_kind") end
  if not own then return refuse(call, offer, "no_function") end
  if headers:get("x-tappet-prepare") then return call:respond({[":status"] = "204"}, "") end
  local prefix
  path, prefix = split_prefix(headers, definition, name, path)
  if climbs(path) then return fail(call, "400", "bad_request", "the path holds .. in some encoding") end
  local reason, problem = authorize(call, offer)
  if reason then return refuse(call, offer, reason, problem) end

  -- A login has made the first one stale.
  headers = call:headers()
  headers:remove("x-forwarded-prefix")
  if prefix ~= "" then headers:add("x-forwarded-prefix", prefix) end
  if definition.prefix == "rewrite" then
    offer.prefix = prefix
    offer.hosts = " " .. headers:get(":authority") .. " " .. (headers:get("x-forwarded-host") or "-")
  end
  offer.twin = definition.h2c and not headers:get("upgrade") and ".h2c" or nil
  local parts = {name = own, path = path ~= "/" and path or ""}
  local target = offer.base .. (async and offer.async or offer.path):gsub("{(%a+)}", parts)
  if offer.kind == "openwhisk" then
    headers:replace(":method", "POST")
    headers:replace("content-type", "application/json")
  elseif query ~= "" then
    target = target .. (target:find("?", 1, true) and "&" .. query:sub(2) or query)
  end
  headers:replace(":path", target:sub(1, 1) == "/" and target or "/" .. target)
  headers:replace("x-envoy-upstream-rq-timeout-ms", definition.timeout)
  offer.host = offer.host:gsub("{(%a+)}", parts)
  offer.blocking = not async
  if definition.idempotent then offer.ran = ran .. "," .. hex(offer.worker) end
  return true
end

-- The caller's key is for the management platform, and goes to no other.
local function prepare_search(call, offer, asked)
  call:headers():remove("authorization")
  if offer.kind ~= "openwhisk" or authorize(call, offer) then return refuse(call, offer, "no_function") end
  call:headers():replace(":path", offer.base .. offer.path:match("^(.*)/actions/") .. asked:match(".*(/activations/.*)"))
  offer.host, offer.searching = offer.host:gsub("{name}", "activations"), true
  return true
end

function envoy_on_request(call)
  local headers = call:headers()
  local offer = read_offer(headers:get("x-tappet-offer"))
  offer.base = offer.base or ""
  local activation = headers:get("x-tappet-activation")
  if not offer.management and not activation and not headers:get("x-tappet-prepare") then
    call:streamInfo():dynamicMetadata():set("tappet", "asked", {offer = headers:get("x-tappet-offer"), path = headers:get(":path"), tag = headers:get("x-tappet-tag")})
  end
  if offer.management then
    headers:replace(":path", offer.base .. (activation or headers:get(":path")))
  elseif not (activation and prepare_search or prepare)(call, offer, activation) then
    return
  end
  headers = call:headers()
  if not headers:get("x-forwarded-host") then headers:add("x-forwarded-host", headers:get(":authority")) end
  headers:replace(":authority", offer.host)
  local referer = headers:get("x-tappet-referer")
  if referer then headers:replace("referer", referer) end
  local ours = {}
  for key in pairs(headers) do
    if key:find("^x%-tappet%-") and key ~= "x-tappet-stream" or key == "x-envoy-external-address" or key == "x-envoy-internal" then ours[#ours + 1] = key end
  end
  for _, key in ipairs(ours) do headers:remove(key) end
  headers:add("x-tappet-worker", offer.worker)
  headers:add("x-tappet-offer", offer.walk .. (offer.twin or ""))
  offer.functions = nil
  call:streamInfo():dynamicMetadata():set("tappet", "direct", offer)
end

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

-- An upstream filter has removed whatever the platform sent under our names.
function envoy_on_response(reply)
  local headers, offer = reply:headers(), (reply:streamInfo():dynamicMetadata():get("tappet") or {}).direct
  if not offer then return end
  local status, code = tonumber(headers:get(":status")), headers:get("x-tappet-error")
  local reason, problem
  if status == 401 then tokens[offer.walk] = nil end
  if offer.management == "search" then
    -- Only a 404 moves on, since nothing else shows that the caller's key is good.
    if headers:get("x-tappet-refused") then return headers:remove("x-tappet-refused") end
    if status ~= 404 then return end
    reason, problem = "no_function", "it has no such activation"
  elseif headers:get("x-tappet-refused") then
    reason, problem = "unreachable", "the platform cannot be reached, or fails its health check"
  elseif offer.management then
    return
  elseif offer.searching and status ~= 200 then
    reason, problem = "no_function", "it has no such activation"
  elseif status == 401 and never_ran(offer, status, headers) then
    reason, problem = "credentials", "the platform rejects the credentials"
  elseif never_ran(offer, status, headers) then
    reason, problem = "platform_refused", "the platform answered " .. status
  elseif offer.ran and code ~= "timeout" and (status >= 500 or status == 429) then
    reason, problem = "failed", code and "the connection was lost" or "the function answered " .. status
    headers:replace("x-tappet-ran", offer.ran)
  end
  if reason then
    headers:replace(":status", "503")
    headers:replace("x-tappet-refused", reason)
    headers:replace("x-tappet-why", (why(offer, problem)))
    return
  end
  for key, value in pairs({worker = offer.worker, zone = offer.zone, controller = offer.via}) do headers:replace("x-tappet-" .. key, value) end
  if offer.prefix and headers:get("location") then headers:replace("location", callers_location(headers:get("location"), offer)) end
  if offer.kind == "openwhisk" and offer.blocking and status == 202 then give_up(reply) end
end
