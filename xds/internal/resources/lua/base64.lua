local base64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

local function from_base64(text)
  local bytes, value, bits = {}, 0, 0
  for c in text:sub(1, 1000):gmatch("[%w+/]") do
    value, bits = value % 256 * 64 + base64:find(c, 1, true) - 1, bits + 6
    if bits >= 8 then
      bits = bits - 8
      bytes[#bytes + 1] = string.char(math.floor(value / 2 ^ bits) % 256)
    end
  end
  return table.concat(bytes)
end
