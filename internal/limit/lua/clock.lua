-- Times are microseconds on Redis's clock, so that all nodes agree.
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
