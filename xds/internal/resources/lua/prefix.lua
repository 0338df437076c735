-- Does for a direct worker what an invoker does with the start of a path, by which the gateway found the function.

-- Returns the path that the function sees, and what has been removed before it.
local function split_prefix(headers, definition, name, path)
  local prefix = (headers:get("x-tappet-prefix") or "/function/" .. name .. "/"):sub(1, -2)
  if definition.prefix == "keep" then path, prefix = prefix .. path, "" end
  return path, (headers:get("x-tappet-outer-prefix") or "") .. prefix
end

local function starts_with_segments(path, prefix)
  return path:sub(1, #prefix) == prefix and (path:sub(#prefix + 1) .. "/"):find("^[/?#]")
end

-- A relative location needs no change, and one with a stranger's host leads elsewhere.
local function callers_location(location, offer, state)
  local scheme, host, path = location:match("^(%a*:?)//([^/?#]*)(.*)")
  if host and not (scheme == "" or scheme:lower():find("^https?:$")) then return location end
  if host and not state.hosts:lower():find(" " .. host:lower() .. " ", 1, true) then return location end
  if not host and not location:find("^/") then return location end
  path = path or location
  if state.prefix ~= "" and starts_with_segments(path, state.prefix) then return path end
  if not starts_with_segments(path, offer.base) then return location end
  -- Two slashes at the start would name another host.
  return "/" .. (state.prefix .. path:sub(#offer.base + 1)):match("^[/\\]*(.*)")
end
