-- Undoes a shortcut's changes to a call that did not run. "kept" names what has a line for each header as it was.

function envoy_on_request(call)
  local headers = call:headers()
  for name, value in call:streamInfo():filterState():get(kept):gmatch("(%S+) ([^\n]*)\n") do
    -- A line has only the first value, and none for a header that was absent. So what has not changed is left alone.
    if (headers:getAtIndex(name, 0) or "") ~= value then
      if value == "" then headers:remove(name) else headers:replace(name, value) end
    end
  end
end
