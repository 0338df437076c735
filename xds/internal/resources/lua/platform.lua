-- Turns a call into a platform's own. "functions" is written above, by lower-case name.

local function unescape(text)
  return (text:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end))
end

local offers, offer_count = {}, 0

-- Each offer is parsed once, so the result must not be changed.
local function read_offer(text)
  if offers[text] then return offers[text] end
  if offer_count == 10000 then offers, offer_count = {}, 0 end
  local offer = {base = ""}
  for key, value in text:gmatch("(%w+)=([^&]*)") do offer[key] = unescape((value:gsub("%+", " "))) end
  offers[text], offer_count = offer, offer_count + 1
  return offer
end

-- Servers differ in what they decode before they resolve "..", so every reading counts.
local function climbs(path)
  if not path:find("[.%%]") then return false end
  for _ = 1, 4 do
    if (path .. "/"):find("[/\\]%.%.[/\\;]") then return true end
    path = unescape(path)
  end
  return path:find("%%%x%x") ~= nil
end

local function listed(list, item) return ("," .. list .. ","):find("," .. item .. ",", 1, true) ~= nil end

local function split_target(target) return target:match("^/function/([^/?]*)([^?]*)(.*)") end

-- Routes ignore case, so they also let through names that no function has.
local function is_misspelt(name)
  local definition = functions[name:lower()]
  if definition then return definition.name ~= name end
  return #name > 63 or not name:find("^%w[%w_.-]*$")
end

local function definition_of(name) return functions[name:lower()] or functions["*"] end

-- Returns the platform's name for a function, or nil if it lacks it.
local function name_on(offer, name, definition)
  local own = definition.names[offer.key] or definition.names[offer.kind] or name
  if definition.name == "*" and name:find(".", 1, true) then
    own = offer.kind == "openwhisk" and name:find("^%w[%w_-]*%.%w[%w_-]*$") and name:gsub("%.", "/") or nil
  end
  if definition.platform and own and (not offer.functions or listed(offer.functions, own)) then return own end
end

local function fill(template, parts)
  return template:find("{", 1, true) and template:gsub("{(%a+)}", parts) or template
end

-- Sets all but the host, which it returns. "parts" has the platform's name for the function, and the path.
local function address(headers, offer, template, parts, prefix, query)
  if parts.path == "/" then parts.path = "" end
  local target = offer.base .. fill(template, parts)
  if offer.kind == "openwhisk" then
    headers:replace(":method", "POST")
    headers:replace("content-type", "application/json")
  elseif query ~= "" then
    target = target .. (target:find("?", 1, true) and "&" .. query:sub(2) or query)
  end
  headers:replace(":path", target:sub(1, 1) == "/" and target or "/" .. target)
  if prefix == "" then headers:remove("x-forwarded-prefix") else headers:replace("x-forwarded-prefix", prefix) end
  return fill(offer.host, parts)
end

local function set_host(headers, host)
  if not headers:get("x-forwarded-host") then headers:add("x-forwarded-host", headers:get(":authority")) end
  headers:replace(":authority", host)
end
