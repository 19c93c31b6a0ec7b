version: 1
default: deny
hide_denied: true
tools:
  "get_*": {}
  "list_*": {}
  "search_*": {}
  "*_read": {}
  # It ends in _read, but it writes.
  mark_all_notifications_read: {action: deny}
  "*secret_scanning*":
    action: deny
    reason: These alerts quote leaked credentials.
all_tools:
  limits: [{counter: github, window: hour, max: 1000}]
