-- Takes away the length that buffering has added, since in HTTP/1.1 trailers need a body without one.

function envoy_on_request(call)
  if not call:headers():get("content-length") then return end
  if not call:headers():get("trailer") then
    call:body()
    if not call:trailers() then return end
  end
  call:headers():remove("content-length")
end
