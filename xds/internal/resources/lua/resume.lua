-- Undoes a shortcut's changes to a call that did not run. "kept" names what has a line for each header as it was.

function envoy_on_request(call)
  local headers = call:headers()
  for name, value in call:streamInfo():filterState():get(kept):gmatch("(%S+) ([^\n]*)\n") do
    if value == "" then headers:remove(name) else headers:replace(name, value) end
  end
end
