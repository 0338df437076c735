-- Calls a platform that has no invoker, as the offer says. "state" is what the reply needs to know of its call.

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

local function hex(text) return (text:gsub(".", function(c) return ("%02x"):format(c:byte()) end)) end

local function prepare(call, offer, state)
  local headers = call:headers()
  local name, path, query = split_target(headers:get(":path"))
  if is_misspelt(name) then return fail(call, "404", "unknown_function", "no function has this name") end
  local definition = definition_of(name)
  local async, ran = headers:get("x-tappet-async"), headers:get("x-tappet-ran") or ""
  local own = definition and name_on(offer, name, definition)
  if ran ~= "" and listed(ran, hex(offer.worker)) then return refuse(call, offer, "already_ran") end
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
  local host = address(headers, offer, async and offer.async or offer.path, {name = own, path = path}, prefix, query)
  headers:replace("x-envoy-upstream-rq-timeout-ms", definition.timeout)
  if definition.prefix == "rewrite" then
    state.prefix = prefix
    state.hosts = table.concat({"", headers:get(":authority"), headers:get("x-forwarded-host") or "-", host, ""}, " ")
  end
  state.async = async
  if definition.idempotent then state.ran = ran .. "," .. hex(offer.worker) end
  return host, definition.h2c and not headers:get("upgrade") and ".h2c" or ""
end

-- The caller's key is for the management platform, and goes to no other.
local function prepare_search(call, offer, state, asked)
  call:headers():remove("authorization")
  if offer.kind ~= "openwhisk" or authorize(call, offer) then return refuse(call, offer, "no_function") end
  call:headers():replace(":path", offer.base .. offer.path:match("^(.*)/actions/") .. asked:match(".*(/activations/.*)"))
  state.searching = true
  return fill(offer.host, {name = "activations"}), ""
end

function envoy_on_request(call)
  local headers = call:headers()
  local state = {offer = headers:get("x-tappet-offer")}
  local offer = read_offer(state.offer)
  local activation = headers:get("x-tappet-activation")
  if not offer.management and not activation and not headers:get("x-tappet-prepare") then
    call:streamInfo():dynamicMetadata():set("tappet", "asked", {offer = state.offer, path = headers:get(":path"), tag = headers:get("x-tappet-tag")})
  end
  local host, twin = offer.host, ""
  if offer.management then
    headers:replace(":path", offer.base .. (activation or headers:get(":path")))
  else
    host, twin = (activation and prepare_search or prepare)(call, offer, state, activation)
    if not host then return end
  end
  headers = call:headers()
  set_host(headers, host)
  local referer = headers:get("x-tappet-referer")
  if referer then headers:replace("referer", referer) end
  local ours = {}
  for key in pairs(headers) do
    if key:find("^x%-tappet%-") and key ~= "x-tappet-stream" or key == "x-envoy-external-address" or key == "x-envoy-internal" then ours[#ours + 1] = key end
  end
  for _, key in ipairs(ours) do headers:remove(key) end
  headers:add("x-tappet-worker", offer.worker)
  headers:add("x-tappet-offer", offer.walk .. twin)
  call:streamInfo():dynamicMetadata():set("tappet", "direct", state)
end

-- An upstream filter has removed whatever the platform sent under our names.
function envoy_on_response(reply)
  local headers, state = reply:headers(), (reply:streamInfo():dynamicMetadata():get("tappet") or {}).direct
  if not state then return end
  local offer = read_offer(state.offer)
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
  elseif state.searching and status ~= 200 then
    reason, problem = "no_function", "it has no such activation"
  elseif status == 401 and never_ran(offer, status, headers) then
    reason, problem = "credentials", "the platform rejects the credentials"
  elseif never_ran(offer, status, headers) then
    reason, problem = "platform_refused", "the platform answered " .. status
  elseif state.ran and code ~= "timeout" and (status >= 500 or status == 429) then
    reason, problem = "failed", code and "the connection was lost" or "the function answered " .. status
    headers:replace("x-tappet-ran", state.ran)
  end
  if reason then
    headers:replace(":status", "503")
    headers:replace("x-tappet-refused", reason)
    headers:replace("x-tappet-why", (why(offer, problem)))
    return
  end
  for key, value in pairs({worker = offer.worker, zone = offer.zone, controller = offer.via}) do headers:replace("x-tappet-" .. key, value) end
  if state.prefix and headers:get("location") then headers:replace("location", callers_location(headers:get("location"), offer, state)) end
  if offer.kind == "openwhisk" and not state.async and status == 202 then give_up(reply) end
end
