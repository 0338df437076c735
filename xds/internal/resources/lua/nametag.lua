-- Puts a call's tag in a header. "sources" is written above.

local find = {}

function find.header(call) return call:headers():get("x-tapp-tag") end

local function decode(text)
  return (text:gsub("%+", " "):gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end))
end

-- Two tags are joined, as two headers are, and so match none.
function find.query(call)
  local tags = {}
  for key, value in (call:headers():get(":path"):match("%?(.*)") or ""):gmatch("([^&=]*)=([^&]*)") do
    if decode(key) == "tag" then tags[#tags + 1] = decode(value) end
  end
  return table.concat(tags, ",")
end

function find.body(call) return (call:streamInfo():dynamicMetadata():get("body_tag") or {}).tag end

function envoy_on_request(call)
  -- A call that is handed back to the routes keeps its tag, and a chain's step never takes one from its input.
  if call:headers():get("x-tappet-named") or call:headers():get("x-tappet-step") then return end
  for _, source in ipairs(sources) do
    local tag = find[source](call)
    if tag and tag ~= "" then
      return call:headers():replace("x-tappet-named", (tag:sub(1, 1024):gsub("%c", "?")))
    end
  end
end
