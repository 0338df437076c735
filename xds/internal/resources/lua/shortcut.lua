-- Sends a call straight to its first worker, if that is direct and has nothing to refuse. Other calls stay as they are.
-- "starts" and "functions" are written above.

local function hash(text, seed)
  for i = 1, #text do seed = (seed * 48271 + text:byte(i)) % 2147483647 end
  return seed
end

-- Each worker draws a number, and the least wins. So one that joins takes functions from the others, and moves no more.
local function first_worker(start, name)
  if #start.workers == 1 then return start.workers[1] end
  local first, least
  for _, worker in ipairs(start.workers) do
    local draw = math.random()
    if start.by_function then
      local n = hash(name, worker.seed)
      draw = bit.bxor(n, bit.rshift(n, 15)) * 48271 % 2147483647 / 2147483647
    end
    draw = -math.log(draw) / worker.weight
    if not least or draw < least then first, least = worker, draw end
  end
  return first
end

-- Every thread has a copy of this script, and each should draw other numbers.
math.randomseed(hash(tostring({}), os.time()))

function envoy_on_request(call)
  local start = starts[call:metadata():get("start")]
  if not start then return end
  local headers = call:headers()
  local name, path, query = split_target(headers:get(":path"))
  local definition = name and not is_misspelt(name) and definition_of(name)
  if not definition or headers:get("x-tappet-async") then return end
  local worker = first_worker(start, name)
  local offer, shortcut = read_offer(worker.offer), worker.shortcuts[definition.timeout]
  local own = shortcut and name_on(offer, name, definition)
  -- OpenWhisk would answer HEAD with a body.
  if not own or offer.kind == "openwhisk" and headers:get(":method") == "HEAD" then return end
  -- The caller's own could not be put back whole.
  if offer.header and headers:get(offer.header) then return end
  local prefix
  path, prefix = split_prefix(headers, definition, name, path)
  if climbs(path) or authorize(call, offer) then return end

  -- A login has made the first one stale.
  headers = call:headers()
  set_host(headers, address(headers, offer, offer.path, {name = own, path = path}, prefix, query))
  headers:replace("x-tappet-function", shortcut)
end

-- Looking at replies costs every call, so it is done only where a token may have to be forgotten.
if starts.logs_in then
  function envoy_on_response(reply)
    if reply:headers():get(":status") == "401" then tokens = {} end
  end
end
