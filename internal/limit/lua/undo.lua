-- KEYS: journal, call, then each counter.
-- ARGV: call id, the time of admission for a refund (or nothing to cancel), each charge.
local state, at = redis.call('GET', KEYS[2]), tonumber(ARGV[2])
if not at then drop(KEYS[1], {ARGV[1]}) end
if state == UNDONE then return 0 end
if not at and state then at = struct.unpack('<d', state) end

-- The call is remembered for as long as a second refund could do harm.
local forget = now + REMEMBER_CANCEL_US
if at then
  for i = 3, #KEYS do
    local counter = redis.call('GET', KEYS[i]) or EMPTY
    local cost, _, lapse = charge(ARGV[i], at)
    local total, first = live(counter)
    add(KEYS[i], counter, total, first, lapse, -cost)
    forget = math.max(forget, lapse)
  end
end
redis.call('SET', KEYS[2], UNDONE, 'PX', lifetime(forget))
return 0
