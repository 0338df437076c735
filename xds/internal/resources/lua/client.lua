-- Finds who is calling, behind the proxies that are trusted. "ranges" is written above.

local function parse_ipv4(text)
  local a, b, c, d = text:match("^(%d%d?%d?)%.(%d%d?%d?)%.(%d%d?%d?)%.(%d%d?%d?)$")
  if not a or math.max(a, b, c, d) > 255 then return nil end
  return a * 256 + b, c * 256 + d
end

local function parse_groups(text)
  local groups = {}
  for part in (text == "" and "" or text .. ":"):gmatch("([^:]*):") do
    local high, low = parse_ipv4(part)
    if not high and not part:find("^%x%x?%x?%x?$") then return nil end
    groups[#groups + 1] = high or tonumber(part, 16)
    groups[#groups + 1] = low
  end
  return groups
end

-- Returns an address as the eight numbers of IPv6, or nil if it is none.
local function parse(text)
  if not text:find(":") then return parse_ipv4(text) and parse("::ffff:" .. text) end
  local before, after = text:match("^(.-)::(.*)")
  local groups, tail = parse_groups(before or text), parse_groups(after or "")
  if not groups or not tail then return nil end
  while before and #groups + #tail < 8 do groups[#groups + 1] = 0 end
  for _, group in ipairs(tail) do groups[#groups + 1] = group end
  return #groups == 8 and groups or nil
end

local function within(groups, range)
  for i, group in ipairs(groups) do
    if group < range.first[i] or group > range.last[i] then return false end
  end
  return true
end

local function is_trusted(address)
  local groups = parse(address)
  for _, range in ipairs(groups and ranges or {}) do
    if within(groups, range) then return true end
  end
  return false
end

local function without_port(address)
  return address:match("^%[([^%]%%]*)") or address:match("^([^:]*):%d+$") or address
end

local function items(list)
  local found = {}
  for item in (list or ""):gmatch("[^,%s]+") do found[#found + 1] = item end
  return found
end

local claims = {"forwarded", "x-forwarded-host", "x-forwarded-port", "x-forwarded-prefix", "x-real-ip"}

-- Each of so many trusted proxies may have added a scheme. The first of those is the client's.
local function believe_claims(headers, proxies)
  local schemes = items(headers:get("x-tappet-scheme"))
  local scheme = (schemes[math.max(1, #schemes - proxies + 1)] or ""):lower()
  if scheme == "http" or scheme == "https" then headers:replace("x-forwarded-proto", scheme) end
  local prefix = (headers:get("x-forwarded-prefix") or ""):match("^/[^/\\%s,][^%s,]*$")
  if prefix then headers:replace("x-tappet-outer-prefix", prefix:match("^(.*[^/])")) end
end

function envoy_on_request(call)
  local headers, info = call:headers(), call:streamInfo()
  local peer, stated = info:downstreamDirectRemoteAddress(), info:downstreamRemoteAddress()
  if stated ~= peer and not is_trusted(without_port(peer)) then
    headers:replace("x-tappet-client", without_port(peer))
    return call:respond({[":status"] = "403", ["x-tappet-error"] = "forbidden", ["content-type"] = "application/json"},
      '{"error":"forbidden","message":"' .. without_port(peer) .. ' sent a PROXY header, and is not in trusted_proxies"}\n')
  end
  -- Envoy has added the last hop, but for one on loopback it gives the machine's own address.
  local hops = items(headers:get("x-forwarded-for"))
  hops[math.max(#hops, 1)] = without_port(stated)
  local client = #hops
  local behind_proxy = is_trusted(hops[client])
  while client > 1 and is_trusted(hops[client]) and parse(without_port(hops[client - 1])) do
    client = client - 1
    hops[client] = without_port(hops[client])
  end
  headers:replace("x-forwarded-for", table.concat(hops, ",", client))
  headers:replace("x-tappet-client", hops[client])
  if behind_proxy then return believe_claims(headers, math.max(#hops - client, 1)) end
  for _, name in ipairs(claims) do headers:remove(name) end
end
