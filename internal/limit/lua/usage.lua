-- KEYS: each counter. Returns their totals.
local totals = {}
for i, counter in ipairs(redis.call('MGET', unpack(KEYS))) do
  totals[i] = (live(counter or EMPTY))
end
return totals
