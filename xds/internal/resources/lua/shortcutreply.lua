-- Sees OpenWhisk's replies on a shortcut, unless they are 200. "offer" is written above.

function envoy_on_response(reply)
  local status = tonumber(reply:headers():get(":status"))
  if never_ran(offer, status, reply:headers()) then
    reply:headers():replace("x-tappet-refused", "platform_refused")
  elseif status == 202 then
    give_up(reply)
  end
end
