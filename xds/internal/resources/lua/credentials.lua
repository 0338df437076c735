-- Gives a call to a direct worker its credentials.

local secrets = {}

local function secret_of(offer)
  if offer.env then return os.getenv(offer.env) end
  local known = secrets[offer.file]
  if not known or known.read ~= os.time() then
    local file = io.open((offer.file:sub(1, 1) == "/" and "" or (os.getenv("TAPPET_DIR") or ".") .. "/") .. offer.file)
    known = {read = os.time(), text = file and file:read(65536)}
    secrets[offer.file] = known
    if file then file:close() end
  end
  return known.text
end

-- Fission's tokens, by the walk to its router.
local tokens = {}

local function json_string(text)
  return '"' .. text:gsub('["\\]', "\\%0") .. '"'
end

-- It goes by the token's own times, so the router's clock does not matter.
local function half_life(token)
  local claims = from_base64(((token:match("%.(.*)%.") or ""):gsub("%-", "+"):gsub("_", "/")))
  local from, to = claims:match('"nbf"%s*:%s*(%d+)'), claims:match('"exp"%s*:%s*(%d+)')
  return from and to and math.floor((to - from) / 2) or 30
end

-- Returns the value of Authorization, which is empty if the router has no login. Otherwise it also says why not.
local function log_in(call, offer, secret)
  local known = tokens[offer.walk]
  if known and known.secret == secret and os.time() < known.renew then return known.value end
  local user, password = secret:match("^([^:]*):(.*)")
  local headers, body = call:httpCall(offer.walk, {
    [":method"] = "POST", [":path"] = offer.base .. (offer.login or "/auth/login"),
    [":authority"] = (offer.host:gsub("{name}", "login")), ["content-type"] = "application/json",
  }, '{"username":' .. json_string(user) .. ',"password":' .. json_string(password) .. "}", 2000)
  local status, token = headers[":status"], (body or ""):match('"accesstoken"%s*:%s*"([%w._-]+)"')
  if status == "401" then return nil, "credentials", "the platform rejects the credentials" end
  if not token and status ~= "404" then return nil, "unreachable", "the platform's login answered " .. status .. " with no token" end
  tokens[offer.walk] = {secret = secret, value = token and "Bearer " .. token or "", renew = os.time() + half_life(token or "")}
  return tokens[offer.walk].value
end

-- A secret changes seldom, so this stays small.
local trimmed = {}

-- Returns "" for what cannot be a header's value.
local function trim(text)
  if not trimmed[text] then
    local secret = text:gsub("^\239\187\191", ""):match("^%s*(.-)%s*$")
    trimmed[text] = secret:find("%c") and "" or secret
  end
  return trimmed[text]
end

-- Returns nothing, or a refusal's reason and its cause. Envoy may have run other calls meanwhile.
local function authorize(call, offer)
  if not (offer.file or offer.env) or not (offer.scheme or offer.header) then return end
  local secret = trim(secret_of(offer) or "")
  if secret == "" then return "unreachable", "the platform's credentials cannot be read" end
  local value, reason, problem = secret
  if offer.header or secret:find("^%a+ ") then
    -- It is the whole value.
  elseif offer.kind == "fission" and secret:find(":") then
    value, reason, problem = log_in(call, offer, secret)
  else
    value = offer.scheme .. " " .. (offer.scheme == "Basic" and call:base64Escape(secret) or secret)
  end
  if reason then return reason, problem end
  if value ~= "" then call:headers():replace(offer.header or "authorization", value) end
end
